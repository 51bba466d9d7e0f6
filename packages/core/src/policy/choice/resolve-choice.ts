import { getProvider } from '../../catalog/providers.js';
import type { AddedHeader, Provider } from '../../model/provider.js';
import type { Route } from '../../model/route.js';
import { isTable } from '../../text/data-values.js';
import {
  CredentialSources,
  isDummyKey,
  refuseDoubtfulFile,
  RouteObstacle,
  splitHeaders,
} from '../credential-sources.js';
import { createProviderLike } from '../own-provider.js';
import type { ResolvedRoute, RouteContext } from '../resolved-route.js';
import { findReferencedName, type LocatedText } from './places.js';
import { listOmittedFields, readChoice, type Choice } from './read-choice.js';

/** The user's chosen model as a provider, set up by the preset's dialects. Its credentials are read on the host. */
export function resolveChoice(
  route: Route & { url: string },
  context: RouteContext,
): ResolvedRoute | undefined {
  const choice = readChoice(context);
  if (!choice?.like) return undefined;
  const { format, places, like } = choice;
  const { preset, catalogue, keyEnvironment } = context;
  const vendor = findVendor(route.url, like, context);
  const name = vendor ?? `${like}-gateway`;
  const sources = new CredentialSources(name, keyEnvironment);

  const keyName = places.findText(format.keyName)?.value;
  const found = findKey(choice, keyName, vendor, context);
  const key = found && !isDummyKey(found.value) ? found : undefined;
  const variable = key && (key.file ? sources.keep('key', key.value).variable : key.keys[0]);
  const provider: Provider = vendor
    ? { ...getProvider(vendor, catalogue), setup: preset?.providerSetup?.[vendor] ?? {} }
    : createProviderLike(like, route.url, variable, preset);
  if (!provider.setup) {
    throw new RouteObstacle(`${preset?.title} cannot be given another address for ${like}`);
  }

  const isKept = format.keepsEntry && places.entry && choice.isEntryModel;
  const keyAs = (isKept && keyName) || (provider.setup.keyAs ?? provider.keys[0]);
  // The agent reads a kept entry as written, and fills in the variables of its address itself.
  const references = isKept ? places.listReferences(format.baseUrl) : [];
  const env = {
    ...Object.fromEntries(references.map(({ name, value }) => [name, value])),
    ...provider.setup.env,
    ...readCarried(choice),
    ...(!key && keyAs && { [keyAs]: 'unused' }),
  };
  provider.setup = { ...provider.setup, keyAs, env };
  provider.addedHeaders = readHeaders(choice, sources, context);

  const { doubtful } = places;
  if (doubtful) refuseDoubtfulFile(doubtful.keys.join('.'), doubtful);
  return {
    choice: {
      name,
      provider,
      mode: key ? 'key' : 'keyless',
      variable,
      source: route.setting,
      chosenBy: 'default',
    },
    values: sources.values,
    supplied: isKept ? [] : listOmittedFields(format, context),
  };
}

const removeVersion = (url: string): string => url.replace(/\/v1(beta)?$/, '');

/** The agent's hosted provider that is at this address and speaks the same protocol. */
function findVendor(url: string, like: string, { preset, catalogue }: RouteContext): string | undefined {
  return preset?.providers.find((name) => {
    const { baseUrl, header, localPort } = getProvider(name, catalogue);
    if (localPort || header !== catalogue[like]?.header) return false;
    return [removeVersion(baseUrl), name === like && new URL(baseUrl).origin].includes(removeVersion(url));
  });
}

/** Only a vendor's own address gets its usual key when the settings name none. */
function findKey(
  { format, places }: Choice,
  keyName: string | undefined,
  vendor: string | undefined,
  { preset, catalogue, keyEnvironment }: RouteContext,
): LocatedText | undefined {
  const usual = vendor
    ? [...getProvider(vendor, catalogue).keys, ...(preset?.providerSetup?.[vendor]?.keys ?? [])]
    : [];
  const found = keyName
    ? places.relyOn(places.findVariable(keyName, keyEnvironment)[0])
    : places.findText([...(format.key ?? []), ...usual.flatMap((key) => [`$${key}`, key])], keyEnvironment);
  const missing = found ? found.file && findReferencedName(found.value) : (keyName ?? usual[0]);
  if (missing) throw new RouteObstacle(`there is no key for it. Set ${missing}`);
  return found;
}

function readCarried({ format, places, isEntryModel }: Choice): Record<string, string> {
  const carried = Object.entries(isEntryModel ? (format.carry ?? {}) : {});
  return Object.fromEntries(
    carried.flatMap(([name, from]) => {
      const found = places.findText(from);
      return found ? [[name, found.value]] : [];
    }),
  );
}

function readHeaders(
  { format, places }: Choice,
  sources: CredentialSources,
  { keyEnvironment }: RouteContext,
): AddedHeader[] {
  const { value = '' } = places.find(format.headers) ?? {};
  // Text is `Name: value` lines, or `Name=value` pairs with commas between.
  const pairs = isTable(value)
    ? Object.entries(value)
    : splitHeaders(String(value).replace(/(?:^|,) *([\w-]+)=/g, '\n$1:'), 'line');
  return pairs.map(([header, written]) => {
    const text = places.expand(String(written).trim(), keyEnvironment);
    const missing = findReferencedName(text);
    if (missing) throw new RouteObstacle(`it needs ${missing}, which is not set. Export it first`);
    return sources.readHeader(header, text);
  });
}
