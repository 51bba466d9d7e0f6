import * as v from 'valibot';
import { listDialects } from '../catalog/dialects.js';
import { PROVIDERS } from '../catalog/providers.js';
import type { Provider } from '../model/provider.js';
import { isRecord } from '../text/data-values.js';
import { fillTemplate } from '../text/template.js';
import { createVendorProvider } from './catalogue-of.js';
import { entriesAt } from './entries.js';
import { overlay, type PresetData } from './overlay.js';
import { vendorProvider } from './provider-schema.js';

/**
 * Writes a file's `dialects` out as the `providerSetup` of each provider. `whole` is that file over its parent.
 * An entry that serves no provider stays, so that the checks can name it.
 */
export function expandDialects(own: PresetData, whole: PresetData): PresetData {
  const { dialects, providerSetup = {}, ...rest } = own;
  if (!isRecord(dialects) || !isRecord(providerSetup)) return own;
  const setups = new Map(Object.entries(providerSetup));
  const unused = new Map(Object.entries(dialects));
  for (const name of new Set(entriesAt(whole, 'providers').map(({ value }) => String(value)))) {
    const provider = findProvider(name, whole);
    const named = setups.has(name) ? setups.get(name) : {};
    if (!provider || !isRecord(named)) continue;
    const { dialect, ...particular } = named;
    const candidates = dialect === undefined ? listEntriesFor(provider) : [String(dialect)];
    const chosen = candidates.find((key) => isRecord(dialects[key]));
    // A dialect that the file does not describe stays too.
    if (dialect !== undefined && dialect !== 'none' && !chosen) continue;
    const keys = dialect === 'none' ? [] : ['all', chosen ?? ''].filter((key) => isRecord(dialects[key]));
    if (keys.length === 0 && dialect === undefined) continue;
    for (const key of keys) unused.delete(key);
    const shared = keys.map((key) => dialects[key] as PresetData).reduce(overlay, {});
    const filled = fillTemplate(shared, { id: findId(name, whole) });
    setups.set(name, overlay(provider.localPort ? withDummyKey(filled) : filled, particular));
  }
  return {
    ...rest,
    providerSetup: Object.fromEntries(setups),
    ...(unused.size > 0 && { dialects: Object.fromEntries(unused) }),
  };
}

const listEntriesFor = (provider: Provider): string[] => [
  ...(provider.localPort ? ['local'] : []),
  ...listDialects(provider),
];

function findProvider(name: string, data: PresetData): Provider | undefined {
  if (Object.hasOwn(PROVIDERS, name)) return PROVIDERS[name];
  const defined = entriesAt(data, 'vendorProviders').find(({ key }) => key === name)?.value;
  return v.is(vendorProvider, defined) ? createVendorProvider(defined, true) : undefined;
}

const findId = (name: string, data: PresetData): string =>
  entriesAt(data, 'routes.names').find(({ value }) => value === name)?.key ?? name;

/** Agents do not start without a key, even where the server needs none. */
const withDummyKey = (setup: PresetData): PresetData =>
  typeof setup.keyAs === 'string' ? overlay({ env: { [setup.keyAs]: 'unused' } }, setup) : setup;
