// A gateway that the agent's settings define as one of several providers, such as `providers.corp`.
import { dirname } from 'node:path';
import { listAnyModelPaths } from '../catalog/gateways.js';
import type { AddedHeader, CredentialSource, Provider } from '../model/provider.js';
import { removeCredentials } from '../model/remove-credentials.js';
import type { Route } from '../model/route.js';
import type { Gateway } from '../preset/schema.js';
import {
  getValueAt,
  isTable,
  mergeTables,
  nestValue,
  omitField,
  type DataTable,
} from '../text/data-values.js';
import type { AgentSettings } from './agent-settings.js';
import { CredentialSources, isDummyKey, refuseDoubtfulFile, RouteObstacle } from './credential-sources.js';
import type { ResolvedRoute, RouteContext } from './resolved-route.js';

type EntryRoute = Route & { url: string; entry: string[] };

/** Reads the entry's credentials on the host. The agent gets the entry anew, with a placeholder for its key. */
export function resolveEntry(route: EntryRoute, gateway: Gateway, context: RouteContext): ResolvedRoute {
  const { url, entry, replaces = '', setting } = route;
  const { preset, catalogue, settings, keyEnvironment, home } = context;
  const {
    writeTo,
    field = '',
    keyAt,
    keyCommandAt,
    headersAt,
    headerNamesAt,
    companionFields = [],
  } = gateway;
  if (!writeTo) throw new RouteObstacle(`the preset ${preset?.name} cannot pass that setting in`);
  const defining = listDefining(settings, entry);
  const data = mergeValues(defining, entry) as DataTable;
  const id = entry.at(-1) ?? '';
  const name = Object.hasOwn(catalogue, id) ? `${id}-gateway` : id;
  const sources = new CredentialSources(name, keyEnvironment);
  const lastFile = defining.at(-1)?.file ?? '';
  const folder = lastFile.startsWith('/') ? dirname(lastFile) : home;

  const found = findKey(route, data, gateway, sources, folder, context);
  const value = found && (sources.values[found.variable] ?? keyEnvironment[found.variable]?.trim());
  const dummy = value && isDummyKey(value) ? value : undefined;
  const key = dummy ? undefined : found;
  const addedHeaders = readHeaders(data, gateway, sources, folder, context);

  // A command's arguments stand beside it, so its whole table goes.
  const credentialFields = [keyAt, headersAt, headerNamesAt, keyCommandAt?.split('.')[0]];
  const rest = credentialFields.reduce(
    (kept: unknown, place) => (place ? omitField(kept, place.split('.')) : kept),
    data,
  );
  const written = [
    nestValue(entry, removeCredentials(rest).data),
    nestValue([...entry, ...field.split('.').slice(entry.length)], url),
    found && !found.as && keyAt ? nestValue([...entry, ...keyAt.split('.')], dummy ?? '{key}') : {},
  ];
  const carried = companionFields
    .map((place) => place.split('.'))
    .filter((keys) => !isCopiedIn(keys, context));
  written.push(...carried.map((keys) => nestValue(keys, mergeValues(listDefining(settings, keys), keys))));

  const provider: Provider = {
    title: new URL(url).host,
    agentId: id,
    baseUrl: url,
    paths: listAnyModelPaths(),
    keys: route.keys,
    header: catalogue[replaces]?.header,
    mayBePrivate: true,
    command: key?.command,
    addedHeaders,
    listedModels: listModels(data.models),
    setup: {
      keyAs: key?.as,
      env: dummy && found?.as ? { [found.as]: dummy } : {},
      files: { [writeTo]: written.reduce(mergeTables) },
    },
  };
  return {
    choice: {
      name,
      provider,
      mode: key ? 'key' : 'keyless',
      variable: key?.variable,
      source: setting,
      chosenBy: 'default',
    },
    values: sources.values,
    supplied: [entry, ...carried].flatMap((keys) =>
      listDefining(settings, keys).map(({ file }) => ({ file, keys })),
    ),
    withheld: dummy ? [] : route.keys,
  };
}

/** The files that have this field. */
function listDefining(settings: AgentSettings[], keys: string[]): AgentSettings[] {
  const defining = settings.filter(({ data }) => getValueAt(data, keys) !== undefined);
  for (const one of defining) refuseDoubtfulFile(keys.join('.'), one);
  return defining;
}

const mergeValues = (defining: AgentSettings[], keys: string[]): unknown =>
  defining.map(({ data }): DataTable => ({ value: getValueAt(data, keys) })).reduce(mergeTables).value;

/** Whether the agent finds this field's last value inside anyway. A field that is not set counts. */
function isCopiedIn(keys: string[], { settings, preset, home }: RouteContext): boolean {
  const last = listDefining(settings, keys).at(-1);
  return !last || Object.keys(preset?.copyIn ?? {}).some((path) => last.file === `${home}/${path}`);
}

/** `as` is the variable in which the agent looks for the key. Without it, the key goes in the entry. */
function findKey(
  { keys, replaces = '' }: Route,
  data: DataTable,
  { keyNameAt, keyAt, keyCommandAt, keyArgumentsAt }: Gateway,
  sources: CredentialSources,
  folder: string,
  { preset, keyEnvironment }: RouteContext,
): (CredentialSource & { as?: string }) | undefined {
  const [named, text, program] = [keyNameAt, keyAt, keyCommandAt].map((place) => {
    const value = readField(data, place);
    return typeof value === 'string' ? value.trim() : '';
  });
  if (named) {
    sources.readVariable(named);
    return { variable: named, as: named };
  }
  if (program) {
    const words = [readField(data, keyArgumentsAt) ?? []].flat().map(String);
    return { variable: sources.nameFor('key'), command: [program, ...words] };
  }
  // Some agents take a variable's bare name.
  if (text) return sources.read('key', keys.includes(text) ? `\${${text}}` : text, folder);
  const variable = keys.find((name) => keyEnvironment[name]?.trim());
  return variable ? { variable, as: preset?.providerSetup?.[replaces]?.keyAs ?? variable } : undefined;
}

const readField = (data: DataTable, place?: string): unknown =>
  place ? getValueAt(data, place.split('.')) : undefined;

function readHeaders(
  data: DataTable,
  { headersAt, headerNamesAt }: Gateway,
  sources: CredentialSources,
  folder: string,
  { keyEnvironment }: RouteContext,
): AddedHeader[] {
  const listPairs = (place?: string): [string, string][] => {
    const table = readField(data, place);
    return isTable(table)
      ? Object.entries(table).map(([header, value]) => [header, String(value).trim()])
      : [];
  };
  const fromVariables = listPairs(headerNamesAt).flatMap(([header, variable]) => {
    const value = keyEnvironment[variable]?.trim();
    return value ? [sources.readHeader(header, value)] : [];
  });
  // One field may serve as both, where a value is a variable's name if that variable is set.
  const written = listPairs(headersAt).filter(
    ([, text]) => text !== '' && !(headersAt === headerNamesAt && keyEnvironment[text]?.trim()),
  );
  return [...written.map(([header, text]) => sources.readHeader(header, text, folder)), ...fromVariables];
}

/** Models are a map by name, or a list of entries with an `id`. */
function listModels(models: unknown): string[] {
  if (Array.isArray(models)) return models.map((model) => String(getValueAt(model, ['id'])));
  return isTable(models) ? Object.keys(models) : [];
}
