// Finds the one model that the user has chosen in the agent's own settings or variables.
import { findBaseUrlProblem, versionOf } from '../../catalog/gateways.js';
import { findProviderAt } from '../../catalog/providers.js';
import type { Provider } from '../../model/provider.js';
import type { DecidedRoute, SettingsField } from '../../model/route.js';
import type { ChoiceFormat } from '../../preset/choice-schema.js';
import { latestSetting } from '../../settings/settings.js';
import { getValueAt } from '../../text/data-values.js';
import { quoted } from '../../text/printable.js';
import { findAskedProviders } from '../choose-providers.js';
import type { RouteContext } from '../resolved-route.js';
import { translateName } from '../translate-name.js';
import { listChildren, Places, type Located } from './places.js';

export interface Choice {
  format: ChoiceFormat;
  places: Places;
  /** What names it, for messages. */
  source: Located;
  model?: string;
  /** Whether `model` is that of `places.entry`, and not only served at its address. */
  isEntryModel: boolean;
  /** The catalogue's name for its provider or protocol. Missing when the preset has no such provider. */
  like?: string;
  /** As written, so it may hold a password. */
  address: string;
}

export function readChoice(context: RouteContext): Choice | undefined {
  const { preset, catalogue, layers } = context;
  const asked = latestSetting(layers, 'model');
  for (const format of preset?.routes?.choices ?? []) {
    const places = new Places(context);
    const askedEntry = asked ? findEntry(format, places, asked) : undefined;
    places.entry = places.relyOn(askedEntry ?? findEntry(format, places) ?? findFirstEntry(format, places));
    const provider = places.findText(format.provider);
    places.provider = provider?.value ?? format.defaultProvider ?? '';
    const model = places.findText(format.model);
    const source = (format.defaultProvider ? model : provider) ?? places.entry;
    if (!source) continue;

    const name = translateName(places.provider, context);
    const like = preset?.providers.includes(name) ? catalogue[name] : undefined;
    const baseUrl = places.findText(format.baseUrl);
    const isEntryModel = !asked || askedEntry !== undefined;
    return {
      format,
      places,
      source: (like && baseUrl) ?? source,
      model: isEntryModel ? model?.value : asked,
      isEntryModel,
      like: like && name,
      address: like && baseUrl ? completeAddress(baseUrl.value, like, format, places) : (like?.baseUrl ?? ''),
    };
  }
  return undefined;
}

const listEntries = ({ entries }: ChoiceFormat, places: Places): Located[] =>
  places.findAll(entries).flatMap(listChildren);

function findEntry(format: ChoiceFormat, places: Places, asked?: string): Located | undefined {
  const selected = Object.entries(format.match ?? {}).map(([field, place]) => ({
    field,
    text: places.findText([place])?.value,
  }));
  const [name, ...others] = selected;
  if (!name || !(asked ?? name.text)) return undefined;
  const wanted = asked ? [{ ...name, text: asked }] : [name, ...others.filter(({ text }) => text)];
  // The selecting text has its variables filled in, so the entry's must have too.
  const readField = ({ keys, value }: Located, field: string): unknown => {
    const written = field === 'key' ? keys.at(-1) : getValueAt(value, [field]);
    return typeof written === 'string' ? places.expand(written) : written;
  };
  return listEntries(format, places).find((entry) =>
    wanted.every(({ field, text }) => readField(entry, field) === text),
  );
}

function findFirstEntry(format: ChoiceFormat, places: Places): Located | undefined {
  if (!format.orFirstWith) return undefined;
  const wanted = Object.entries(format.orFirstWith);
  return listEntries(format, places).find(({ value }) =>
    wanted.every(([field, item]) => [getValueAt(value, [field]) ?? item].flat().includes(item)),
  );
}

function completeAddress(written: string, like: Provider, format: ChoiceFormat, places: Places): string {
  let address = written.replace(/\/$/, '');
  // People name a local server by its host alone.
  if (like.localPort && !address.includes('://')) {
    address = `http://${address}${/:\d+$/.test(address) ? '' : `:${like.localPort}`}`;
  }
  if (!format.path) return address;
  const path = places.findText(format.path)?.value;
  if (path) return `${address}/${path.replace(/^\//, '')}`.replace(/\/(chat\/completions|responses)$/, '');
  return /\/v\d\w*$/.test(address) ? address : address + versionOf(like);
}

export const listOmittedFields = ({ omit = [] }: ChoiceFormat, { settings }: RouteContext): SettingsField[] =>
  settings.flatMap(({ file }) => omit.map((field) => ({ file, keys: field.split('.') })));

/** The choice as a route. An export cannot read its key, so there only a provider's usual variable serves it. */
export function detectChoice(context: RouteContext, isExport = false): Omit<DecidedRoute, 'outcome'>[] {
  const choice = readChoice(context);
  if (!choice) return [];
  const { format, places, source, like, address, model } = choice;
  const { file, keys, problem } = places.doubtful ?? source;
  const setting = keys.join('.');
  const fields = listOmittedFields(format, context);
  const common = { setting, keys: [], use: 'always' as const, fields, choice: problem ? {} : { model } };
  if (!like) {
    const what = places.provider ? quoted(places.provider) : `a model with no provider (${setting})`;
    const unserved = `selects ${what}, which sbx cannot set up from there`;
    return [{ ...common, kind: 'unknown', file: file ?? `$${setting}`, problem: unserved }];
  }
  const parsed = URL.canParse(address) ? new URL(address) : undefined;
  const url = parsed && /^https?:$/.test(parsed.protocol) ? parsed.origin + parsed.pathname : undefined;
  const provider = url && findProviderAt(url, context.catalogue);
  const isNamed = provider && (isExport || findAskedProviders(context).names.includes(provider));
  return [
    {
      ...common,
      kind: 'gateway',
      ...(file ? { file, problem } : { variable: setting }),
      url: url?.replace(/\/$/, ''),
      addressProblem: findBaseUrlProblem(address),
      ...(isNamed && { provider, supplied: fields }),
    },
  ];
}
