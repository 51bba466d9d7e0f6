import { join } from 'node:path';
import { parse as parseIni } from 'ini';
import { expandPath } from '../host/paths.js';
import { readTextIfExists } from '../host/read-file.js';
import type { ProviderChoice } from '../model/policy.js';
import type { DecidedRoute, Route } from '../model/route.js';
import { isAtAzure, isCloud } from '../policy/cloud-choice.js';
import { completeAzureGateway, resolveAzure } from '../policy/clouds/azure.js';
import { resolveBedrock } from '../policy/clouds/bedrock.js';
import { resolveGithubEnterprise } from '../policy/clouds/github-enterprise.js';
import { CloudPlaces, type ResolvedCloud } from '../policy/clouds/places.js';
import { resolveVertex } from '../policy/clouds/vertex.js';
import { RouteObstacle } from '../policy/credential-sources.js';
import type { FollowedAccess } from '../policy/follow-routes.js';
import type { Intent } from '../policy/request.js';
import type { RouteContext } from '../policy/resolved-route.js';
import { collectSetting } from '../settings/settings.js';
import { getValueAt } from '../text/data-values.js';
import { SbxError } from '../text/errors.js';
import { printable } from '../text/printable.js';

/** Gives each cloud among the providers the user's address, regions and credential. */
export function completeClouds(
  access: FollowedAccess,
  context: RouteContext,
  { args, isForAgent }: Intent,
): FollowedAccess {
  if (isForAgent) {
    const cloud = access.providers.find(({ provider }) => !provider.baseUrl);
    if (cloud) {
      throw new SbxError('unsupported', `an export cannot use ${cloud.name}. Choose another --provider.`);
    }
    return access;
  }
  let { routes, values } = access;
  const providers: ProviderChoice[] = [];
  for (const choice of access.providers) {
    if (!isCloud(choice)) {
      providers.push(choice);
      continue;
    }
    const { name, source, chosenBy } = choice;
    const isOwn = ({ service }: DecidedRoute) => service === name;
    try {
      const places = new CloudPlaces(
        { ...context.preset?.providerSetup?.[name], ...context.preset?.clouds?.[name] },
        context,
      );
      const resolved = resolveCloud(choice, places, args);
      providers.push({ ...choice, ...resolved });
      if (!resolved) continue;
      values = { ...values, ...places.values };
      const own: Route = routes.find(isOwn) ?? {
        kind: 'service',
        service: name,
        setting: source,
        keys: [],
        fields: [],
        use: 'always',
      };
      const supplied = places.supplied;
      routes = [
        ...routes.filter((other) => !isOwn(other)),
        { ...own, provider: name, outcome: 'followed', supplied },
      ];
    } catch (error) {
      if (!(error instanceof RouteObstacle)) throw error;
      const route = routes.find(isOwn);
      if (!route || chosenBy !== 'default') {
        throw new SbxError('bad-input', printable(`cannot use ${name}: ${error.message}.`));
      }
      return {
        providers: [],
        routes: [{ ...route, outcome: 'unserved', obstacle: error.message }],
        values: {},
      };
    }
  }
  return { ...access, providers, routes, values };
}

function resolveCloud(
  choice: ProviderChoice,
  places: CloudPlaces,
  args: string[],
): ResolvedCloud | undefined {
  const { name, provider } = choice;
  const { layers, keyOptional, environment } = places.context;
  if (isAtAzure(provider.baseUrl)) return completeAzureGateway(choice, places);
  if (provider.setup) return undefined;
  if (name === 'azure') return resolveAzure(places);
  if (name === 'vertex') return resolveVertex(places);
  if (name === 'github-enterprise') return resolveGithubEnterprise(places);
  if (name !== 'bedrock' && name !== 'bedrock-mantle') return undefined;
  // The proxy cannot sign what it cannot read, so there the agent gets the credentials.
  const isUnread = collectSetting(layers, 'noIntercept').some(({ value }) =>
    value.startsWith('bedrock-runtime.'),
  );
  const isFromCommand = collectSetting(layers, 'secret').some(
    ({ value }) => typeof value !== 'string' && value.name === choice.variable,
  );
  const needsNone =
    keyOptional && choice.mode === 'keyless' && provider.signedWith && !environment.AWS_PROFILE;
  if (isUnread || isFromCommand || needsNone) return undefined;
  return resolveBedrock(places, {
    isMantle: name === 'bedrock-mantle',
    words: [...args, ...layers.flatMap(({ settings }) => [settings.model ?? [], settings.env ?? []].flat())],
    findProfileRegion: (profile) => readProfileRegion(profile, places),
  });
}

function readProfileRegion(profile: string, places: CloudPlaces): string | undefined {
  const { home } = places.context;
  const named = places.take(['AWS_CONFIG_FILE']);
  const config = parseIni(
    readTextIfExists(named ? expandPath(named, home, home) : join(home, '.aws/config')) ?? '',
  );
  // The parser nests a section at each dot of its name.
  const region = [`profile ${profile}`, profile].map((section) =>
    getValueAt(config, [...section.split('.'), 'region']),
  );
  return region.find((value) => typeof value === 'string');
}
