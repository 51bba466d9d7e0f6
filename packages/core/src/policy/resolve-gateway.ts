import { findBaseUrlProblem, LIKE_CHOICES, listAnyModelPaths, listPathsLike } from '../catalog/gateways.js';
import type { ProviderChoice } from '../model/policy.js';
import type { CredentialSource, Provider } from '../model/provider.js';
import type { Route, SettingsField } from '../model/route.js';
import type { Gateway } from '../preset/schema.js';
import { nestValue } from '../text/data-values.js';
import { findFields, findVariable, type Found } from './agent-settings.js';
import { resolveChoice } from './choice/resolve-choice.js';
import {
  CredentialSources,
  isDummyKey,
  refuseDoubtfulFile,
  RouteObstacle,
  splitHeaders,
} from './credential-sources.js';
import { createProviderLike, namesAddress } from './own-provider.js';
import { resolveEntry } from './resolve-entry.js';
import type { Resolution, ResolvedRoute, RouteContext } from './resolved-route.js';

/** A base URL from the shell or the agent's settings, as a provider. */
export function resolveGateway(route: Route, context: RouteContext): Resolution {
  const { url, replaces, variable, entry, addressProblem } = route;
  // A cloud at another address needs the cloud's credentials.
  if (!url || context.catalogue[replaces ?? '']?.signedWith) return undefined;
  const problem = addressProblem ?? findBaseUrlProblem(url);
  if (problem) return { obstacle: `its address ${problem}` };
  const gateway = context.preset?.routes?.gateways?.find((one) =>
    variable ? one.variable === variable : one.field === route.place,
  );
  try {
    if (route.choice) return resolveChoice({ ...route, url }, context);
    return entry && gateway
      ? resolveEntry({ ...route, url, entry }, gateway, context)
      : resolveSingleSetting({ ...route, url }, gateway, context);
  } catch (error) {
    if (error instanceof RouteObstacle) return { obstacle: error.message };
    throw error;
  }
}

interface Key extends CredentialSource {
  /** The variable in which the agent expects it. Missing when the agent runs a command for it. */
  as?: string;
}

/** A gateway that one variable or field names. `gateway` is missing for a variable that the agent may not know. */
function resolveSingleSetting(
  route: Route & { url: string },
  gateway: Gateway | undefined,
  context: RouteContext,
): ResolvedRoute | undefined {
  const { preset, keyEnvironment, logins, sbx } = context;
  const { url, variable, replaces, setting } = route;
  const name = replaces ? `${replaces}-gateway` : 'gateway';
  const sources = new CredentialSources(name, keyEnvironment);
  const key = findKey(route, gateway ?? {}, sources, context);
  const hasLogin =
    replaces !== undefined && preset?.singleProvider && preset.logins?.[replaces] !== undefined;
  const usesLogin = !key && hasLogin && logins.includes(replaces);
  if (!key && replaces && !usesLogin) {
    const orLogIn = hasLogin ? `, or run: ${sbx} login ${preset.name}` : '';
    throw new RouteObstacle(`there is no key for it. Set ${route.keys.join(' or ')}${orLogIn}`);
  }
  const isNative = variable && gateway && !namesAddress(preset?.providerSetup?.[replaces ?? '']);
  if (!isNative && !LIKE_CHOICES.includes(replaces ?? '')) return undefined;
  const provider = isNative
    ? createNativeProvider({ ...route, variable }, gateway, key, context)
    : createProviderLike(replaces ?? '', url, key?.as, preset);
  if (!provider.setup) return undefined;

  const { headersVariable, headerSeparator = 'line', keyCommandVariable, keyCommandAt } = gateway ?? {};
  const headers = headersVariable && requireReliable(findVariable(headersVariable, context)[0])?.value;
  provider.addedHeaders = splitHeaders(headers ?? '', headerSeparator).map(([header, text]) =>
    sources.readHeader(header, text),
  );
  provider.command = key?.command;
  const value = key && (sources.values[key.variable] ?? keyEnvironment[key.variable]);
  const isDummy = value !== undefined && isDummyKey(value.trim());
  if (isDummy && provider.setup.keyAs) {
    provider.setup.env = { ...provider.setup.env, [provider.setup.keyAs]: value };
  }

  const choice: ProviderChoice = {
    // A login is stored under its provider's name.
    name: usesLogin ? replaces : name,
    provider,
    mode: usesLogin ? 'login' : 'keyless',
    ...(key && !isDummy && { mode: 'key', variable: key.variable }),
    source: setting,
    chosenBy: 'default',
  };
  const withheld = [...route.keys, headersVariable ?? [], keyCommandVariable ?? []].flat();
  const supplied: SettingsField[] = [
    ...withheld.flatMap((other) => findVariable(other, context)),
    ...(keyCommandAt ? findFields(context.settings, keyCommandAt) : []),
  ].flatMap(({ fields }) => fields);
  return {
    choice,
    values: sources.values,
    supplied,
    withheld: withheld.filter((other) => !isDummy || other !== provider.setup?.keyAs),
  };
}

/** The agent knows the variable, so it gets the same one inside. */
function createNativeProvider(
  { url, variable, replaces = '', keys }: Route & { url: string; variable: string },
  { companions = [], env, keyCommandAt, writeTo }: Gateway,
  key: Key | undefined,
  context: RouteContext,
): Provider {
  const like = context.catalogue[replaces];
  const isVendor = like && new URL(like.baseUrl).origin === url;
  const passed = companions.flatMap((name) =>
    findVariable(name, context)
      .slice(0, 1)
      .map(({ value }) => [name, value]),
  );
  // The agent may send what its command prints in other headers than a variable's key.
  const keepsCommand = key && !key.as && keyCommandAt && writeTo;
  return {
    title: new URL(url).host,
    like: like && replaces,
    baseUrl: url,
    paths: like ? listPathsLike(like) : listAnyModelPaths(),
    keys,
    header: like?.header,
    mayBePrivate: !isVendor,
    setup: {
      allow: isVendor ? context.preset?.providerSetup?.[replaces]?.allow : undefined,
      exclude: context.preset?.providerSetup?.[replaces]?.exclude,
      keys: context.preset?.providerSetup?.[replaces]?.keys,
      keyAs: keepsCommand ? undefined : (key?.as ?? keys.at(-1)),
      env: { ...env, ...Object.fromEntries(passed), [variable]: url },
      files: keepsCommand ? { [writeTo]: nestValue(keyCommandAt.split('.'), 'echo {key}') } : {},
    },
  };
}

/** The first of: the gateway's key variables, its command, and the further keys of the provider that it replaces. */
function findKey(
  { keys, replaces = '' }: Route,
  { keyCommandVariable, keyCommandAt }: Gateway,
  sources: CredentialSources,
  context: RouteContext,
): Key | undefined {
  const findIn = (variables: string[]): Key | undefined => {
    for (const as of variables) {
      const found = requireReliable(findVariable(as, { ...context, environment: context.keyEnvironment })[0]);
      if (found) return found.file ? { ...sources.keep('key', found.value), as } : { variable: as, as };
    }
    return undefined;
  };
  const toCommandKey = (found: Found | undefined): Key | undefined =>
    requireReliable(found)?.value ? { variable: sources.nameFor('key'), command: found?.value } : undefined;
  return (
    toCommandKey(keyCommandVariable ? findVariable(keyCommandVariable, context)[0] : undefined) ??
    findIn(keys) ??
    toCommandKey(keyCommandAt ? findFields(context.settings, keyCommandAt).at(-1) : undefined) ??
    findIn(context.preset?.providerSetup?.[replaces]?.keys ?? [])
  );
}

function requireReliable(found: Found | undefined): Found | undefined {
  if (found) refuseDoubtfulFile(found.setting, found);
  return found;
}
