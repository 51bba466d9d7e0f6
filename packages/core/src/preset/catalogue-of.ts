import { DIALECT_PATHS } from '../catalog/dialects.js';
import { PROVIDERS } from '../catalog/providers.js';
import type { Catalogue, Provider } from '../model/provider.js';
import type { VendorProvider } from './provider-schema.js';
import type { Preset } from './schema.js';

/** The built-in providers, and those that the preset defines. */
export function catalogueOf(preset?: Preset): Catalogue {
  if (!preset?.vendorProviders) return PROVIDERS;
  const isBundled = preset.readFrom === undefined;
  const defined = Object.entries(preset.vendorProviders).map(([name, vendor]) => [
    name,
    createVendorProvider(vendor, isBundled),
  ]);
  return { ...Object.fromEntries(defined), ...PROVIDERS };
}

/** Someone else's preset picks both the variable and the host, so it gets the key only when the user names the provider. */
export function createVendorProvider(vendor: VendorProvider, isBundled: boolean): Provider {
  const { title, baseUrl, hosts, dialect, paths = [], key, header } = vendor;
  return {
    title: isBundled ? title : `${title} (${[new URL(baseUrl).host, ...(hosts ?? [])].join(', ')})`,
    baseUrl,
    hosts,
    paths: [...(dialect ? DIALECT_PATHS[dialect] : []), ...paths],
    dialects: dialect ? [dialect] : [],
    keys: key && isBundled ? [key] : [],
    generalKeys: key && !isBundled ? [key] : undefined,
    header: header?.toLowerCase(),
  };
}
