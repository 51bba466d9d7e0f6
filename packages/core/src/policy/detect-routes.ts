import { CLOUDS } from '../catalog/clouds.js';
import { findBaseUrlProblem } from '../catalog/gateways.js';
import { findProviderAt, listBaseUrlVariables } from '../catalog/providers.js';
import type { Environment } from '../model/host.js';
import type { Route } from '../model/route.js';
import type { Gateway } from '../preset/schema.js';
import { getValueAt } from '../text/data-values.js';
import { quoted } from '../text/printable.js';
import {
  findFields,
  findSelections,
  findVariable,
  type Found,
  type RouteSources,
  type Selection,
} from './agent-settings.js';
import { translateName } from './translate-name.js';

/** Every route that the shell and the agent's settings name, whether or not the agent would use it. */
export function detectRoutes(sources: RouteSources): Route[] {
  const { preset, settings } = sources;
  const selections = findSelections(sources);
  const gateways = (preset?.routes?.gateways ?? []).flatMap((gateway) =>
    gateway.field
      ? detectFieldGateways(gateway, gateway.field, selections, sources)
      : detectVariableGateways(gateway, sources),
  );
  const unknown = settings
    .filter(({ data }) => data === undefined)
    .map(({ file, problem }): Route => {
      return { kind: 'unknown', file, setting: file, problem, keys: [], use: 'always', fields: [] };
    });
  const routes = [
    ...detectSwitchedServices(selections, sources),
    ...detectSelectedServices(selections, gateways, sources),
    ...[...gateways, ...detectConventionalGateways(sources)].filter(
      ({ provider, replaces }) => !provider || provider !== replaces,
    ),
    ...unknown,
  ];
  return routes.length > 0 ? routes : detectKeyCommands(sources);
}

/** With no gateway and no key, the agent's key command serves the vendor itself. */
function detectKeyCommands(sources: RouteSources): Route[] {
  const { preset, catalogue, environment, settings } = sources;
  return (preset?.routes?.gateways ?? []).flatMap(({ variable, replaces = '', keyCommandAt, keys = [] }) => {
    const found = variable && keyCommandAt ? findFields(settings, keyCommandAt).at(-1) : undefined;
    const vendor = catalogue[replaces];
    if (!found?.value || !vendor || keys.some((key) => environment[key])) return [];
    const route = createGateway({ ...found, value: new URL(vendor.baseUrl).origin }, sources);
    return [{ ...route, provider: undefined, variable, replaces, keys: [], use: 'in-place' }];
  });
}

function createGateway({ value, setting, file, problem, fields }: Found, sources: RouteSources): Route {
  const address = URL.canParse(value) ? new URL(value) : undefined;
  const url = address && /^https?:$/.test(address.protocol) ? address.origin + address.pathname : undefined;
  return {
    kind: 'gateway',
    setting,
    file,
    problem,
    url: url?.replace(/\/$/, ''),
    addressProblem: findBaseUrlProblem(value),
    provider: url && findProviderAt(url, sources.catalogue),
    keys: [],
    use: 'always',
    fields,
  };
}

function listKeys(provider: string | undefined, { preset, catalogue }: RouteSources): string[] {
  if (!provider) return [];
  return [...(preset?.providerSetup?.[provider]?.keys ?? []), ...(catalogue[provider]?.keys ?? [])];
}

function detectVariableGateways(gateway: Gateway, sources: RouteSources): Route[] {
  const { variable = '', replaces, keys = listKeys(replaces, sources), keyCommandAt } = gateway;
  const commands = keyCommandAt ? findFields(sources.settings, keyCommandAt) : [];
  return findVariable(variable, sources).map((found) => ({
    ...createGateway(found, sources),
    variable,
    replaces,
    keys,
    keyCommandField: commands[0]?.setting,
    use: replaces && !sources.preset?.singleProvider ? 'in-place' : 'always',
    fields: [...found.fields, ...commands.flatMap(({ fields }) => fields)],
  }));
}

/** Variables such as OPENAI_BASE_URL say whose key the provider's variable holds, whichever agent runs. */
function detectConventionalGateways(sources: RouteSources): Route[] {
  const { preset, catalogue } = sources;
  const declared = (preset?.routes?.gateways ?? []).map(({ variable }) => variable);
  return (preset?.providers ?? Object.keys(catalogue)).flatMap((replaces) =>
    listBaseUrlVariables(replaces, catalogue)
      .filter((variable) => !declared.includes(variable))
      .flatMap((variable) => detectVariableGateways({ variable, replaces }, sources))
      .map((route): Route => ({ ...route, use: 'in-place' })),
  );
}

/** `$NAME`, `${NAME}` and `{env:NAME}`. */
export const REFERENCE = /\$(\w+)|\$\{(\w+)\}|\{env:(\w+)\}/g;

const expandReferences = (text: string, environment: Environment): string =>
  text.replace(REFERENCE, (whole, bare, braced, tagged) => environment[bare ?? braced ?? tagged] ?? whole);

/** The variable that a key field names. A field that holds the key itself names none. */
function readKeyName(value: unknown, environment: Environment): string[] {
  if (typeof value !== 'string') return [];
  const [reference] = value.matchAll(REFERENCE);
  if (reference?.[0] === value) return reference.slice(1).filter(Boolean);
  return Object.hasOwn(environment, value) || /^[A-Z][A-Z\d_]*_(KEY|TOKEN)$/.test(value) ? [value] : [];
}

function detectFieldGateways(
  gateway: Gateway,
  field: string,
  selections: Selection[],
  sources: RouteSources,
): Route[] {
  const { preset, catalogue, environment, settings } = sources;
  const depth = field.split('.').indexOf('*') + 1;
  const filled = findFields(settings, field).filter(({ value }) => value !== '');
  return filled.map((found) => {
    const route = createGateway({ ...found, value: expandReferences(found.value, environment) }, sources);
    if (depth === 0) {
      return {
        ...route,
        place: field,
        replaces: gateway.replaces,
        keys: gateway.keys ?? listKeys(gateway.replaces, sources),
      };
    }
    const entry = found.keys.slice(0, depth);
    const data = settings.map((one) => getValueAt(one.data, entry));
    const selecting = selections.filter(({ id }) => id === entry.at(-1));
    const name = translateName(entry.at(-1) ?? '', sources);
    const replaces = Object.hasOwn(catalogue, name) && !catalogue[name]?.localPort ? name : undefined;
    const keyPath = (gateway.keyNameAt ?? gateway.keyAt)?.split('.');
    const named = data.flatMap((one) => readKeyName(keyPath && getValueAt(one, keyPath), environment));
    // With nothing selected the agent picks for itself, and may pick this one.
    const mayBePicked = selections.length === 0 && !preset?.routes?.needsSelection;
    let use: Route['use'] = 'unselected';
    if (selecting.length > 0 || (mayBePicked && !replaces)) use = 'always';
    else if (mayBePicked) use = 'in-place';
    return {
      ...route,
      place: field,
      entry,
      replaces,
      keys: named.length > 0 ? named : listKeys(replaces, sources),
      use,
      fields: [
        ...settings.map(({ file }) => ({ file, keys: entry })),
        ...selecting.flatMap((one) => one.fields),
      ],
    };
  });
}

function createService(service: string, found: Found, { catalogue }: RouteSources): Route {
  const { setting, file, problem, fields } = found;
  const value = URL.canParse(found.value) ? new URL(found.value).host || found.value : found.value;
  const provider = Object.hasOwn(catalogue, service) ? service : undefined;
  return {
    kind: 'service',
    service,
    provider,
    setting,
    value,
    file,
    problem,
    keys: [],
    use: 'always',
    fields,
  };
}

function detectSwitchedServices(selections: Selection[], sources: RouteSources): Route[] {
  return Object.entries(sources.preset?.routes?.switches ?? {}).flatMap(([variable, service]) => {
    const isOtherSelected =
      !sources.preset?.singleProvider &&
      selections.length > 0 &&
      selections.every(({ id }) => translateName(id, sources) !== service);
    const use = isOtherSelected ? 'unselected' : 'always';
    return findVariable(variable, sources)
      .map((found): Route => ({ ...createService(service, found, sources), variable, use }))
      .filter(
        ({ value = '' }) => !/^(0|false|no|off)$/i.test(value) && value !== CLOUDS[service]?.publicHost,
      );
  });
}

function detectSelectedServices(selections: Selection[], gateways: Route[], sources: RouteSources): Route[] {
  const isExplained = ({ fields }: Selection): boolean =>
    gateways.some((gateway) => gateway.fields.some((field) => fields.includes(field)));
  return selections.flatMap((selection): Route[] => {
    const service = translateName(selection.id, sources);
    const { localPort, signedWith } = sources.catalogue[service] ?? {};
    const isService = Object.hasOwn(CLOUDS, service) || localPort || signedWith;
    if (isExplained(selection)) return [];
    if (isService) return [createService(service, selection, sources)];
    if (!sources.preset?.routes?.needsSelection || Object.hasOwn(sources.catalogue, service)) return [];
    // A misspelled name stops such an agent outside. Inside, it would get the vendor.
    const { setting, file, fields, id } = selection;
    const problem = `selects ${quoted(id)} and gives no address for it`;
    return [{ kind: 'unknown', setting, file, problem, keys: [], use: 'always', fields }];
  });
}
