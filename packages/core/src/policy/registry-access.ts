import type { RuleEntry } from '#egress/rules/index.js';
import { REGISTRY_FILES } from '../catalog/registry-files.js';
import { findHostPort } from '../model/loopback.js';
import { readRule } from '../settings/values.js';
import {
  listAddresses,
  REGISTRIES,
  type Mirror,
  type Registry,
  type RegistryName,
} from '../catalog/registries.js';

export interface RegistryAccess {
  name: RegistryName;
  mirror: Mirror;
  opens: string;
  allow: RuleEntry[];
  /** Path rules, which a running sandbox cannot be given. */
  downloads: RuleEntry[];
  /** A mirror on the host's loopback, which clients reach without the proxy. */
  hostPorts: number[];
  files: Record<string, string>;
}

export function registryAccess(name: RegistryName, mirror: Mirror, source: string): RegistryAccess {
  const { opens, hosts, downloads = [], tools = [] }: Registry = REGISTRIES[name];
  const urls = listAddresses(mirror).map((url) => new URL(url));
  const grant = { source: source === '--with' ? `--with ${name}` : source, reason: opens };
  const usesPublic = !mirror.main || urls.some((url) => hosts.includes(url.hostname));
  return {
    name,
    mirror,
    opens,
    downloads: [...(usesPublic ? downloads : []), ...tools].map((rule) => ({ rule, ...grant })),
    allow: [
      ...(mirror.aliases ?? []).map((rule) => ({ rule, ...grant })),
      ...(usesPublic ? hosts : []).map((rule) => ({ rule, ...grant })),
      // The user chose these hosts, and a company's mirror usually has a private address.
      ...urls
        .filter((url) => !findHostPort(url))
        .map((url) => ({ rule: readRule(url.origin).text, ...grant, private: true })),
    ],
    hostPorts: urls.flatMap((url) => findHostPort(url) ?? []),
    files: REGISTRY_FILES[name](mirror),
  };
}
