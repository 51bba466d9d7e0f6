import { parseRule } from '#egress/rules/index.js';
import * as v from 'valibot';
import { CLOUDS } from '../catalog/clouds.js';
import { findProviderAt, keyVariables, providerNames, PROVIDERS } from '../catalog/providers.js';
import { isRecord, type KeyPath } from '../text/data-values.js';
import { attempt } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { suggestion } from '../text/suggest.js';
import { entriesAt, mapEntriesAt, type PresetEntry } from './entries.js';
import { findOAuthProblem } from './expand-oauth.js';
import type { Problem } from './format-problems.js';
import { DIALECT_KEYS, namedProviderSetup, vendorProvider, type VendorProvider } from './provider-schema.js';

/** Faults in the providers that a preset names or defines. A run refuses them, as it does a wrong shape. */
export const providerProblems = (data: unknown): Problem[] => [
  ...unknownNames(data),
  ...mapEntriesAt(data, ['vendorProviders']).flatMap((entry) => vendorProblems(entry, data)),
  ...unexpanded(data),
];

const fieldsAt = (data: unknown, place: string, field: string): PresetEntry[] =>
  entriesAt(data, place).filter(({ key }) => key === field);

function unknownNames(data: unknown): Problem[] {
  const defined = mapEntriesAt(data, ['vendorProviders']).map(({ key }) => key);
  const providers = [...providerNames(), ...defined];
  const keysAt = (...places: string[]) =>
    mapEntriesAt(data, places).map((each) => ({ ...each, value: each.key }));
  const places: [PresetEntry[], string[]][] = [
    [entriesAt(data, 'providers'), providers],
    [keysAt('providerSetup', 'logins'), providers],
    [fieldsAt(data, 'routes.gateways.*', 'replaces'), providers],
    [entriesAt(data, 'routes.names'), [...providers, ...Object.keys(CLOUDS)]],
    [keysAt('ownProviders'), [...providerNames(), '*']],
    [keysAt('clouds'), [...providerNames(), ...Object.keys(CLOUDS)]],
    [keysAt('dialects'), DIALECT_KEYS],
  ];
  return places.flatMap(([entries, known]) =>
    entries.flatMap(({ path, value }) =>
      typeof value === 'string' && !known.includes(value)
        ? [{ path, message: `${quoted(value)} is not known. ${suggestion(value, known)}` }]
        : [],
    ),
  );
}

function vendorProblems({ path, key: name, value }: PresetEntry, data: unknown): Problem[] {
  const problem = (steps: KeyPath, message: string): Problem => ({ path: [...path, ...steps], message });
  // A followed gateway is named PROVIDER-gateway.
  if (name in PROVIDERS || name in CLOUDS || /(^|-)gateway$|^all$/.test(name)) {
    return [problem([], 'sbx uses this name already. Choose another.')];
  }
  if (!v.is(vendorProvider, value)) return [];
  const keyProblem = value.key && findKeyProblem(value.key, name);
  return [
    ...(keyProblem ? [problem(['key'], keyProblem)] : []),
    ...findAddressProblems(value).map(([steps, message]) => problem(steps, message)),
    ...fieldsAt(data, `providerSetup.${name}`, 'keys').map((entry) => ({
      path: entry.path,
      message: `${name} takes only the key that vendorProviders gives it. Remove keys.`,
    })),
  ];
}

function findKeyProblem(key: string, name: string): string | undefined {
  if (keyVariables().includes(key)) {
    return `${key} is another provider's key. Name this vendor's own variable.`;
  }
  // So that the name which the user types says whose secret is sent.
  const prefix = `${name.split('-')[0]?.toUpperCase()}_`;
  if (key.startsWith(prefix)) return undefined;
  return `${key} does not start with ${prefix}, so it may be another service's. Name the provider after its key.`;
}

function findAddressProblems({
  baseUrl,
  hosts = [],
  paths = [],
  dialect,
}: VendorProvider): [KeyPath, string][] {
  const problems: [KeyPath, string][] = [];
  for (const [index, url] of [baseUrl, ...hosts.map((host) => `https://${host}`)].entries()) {
    const place = index === 0 ? ['baseUrl'] : ['hosts', index - 1];
    const owner = URL.canParse(url) && findProviderAt(url, PROVIDERS);
    if (owner) problems.push([place, `this host is the provider ${owner}'s. List ${owner} in providers.`]);
    if (!URL.canParse(url)) problems.push([place, 'is no valid address.']);
  }
  for (const [index, path] of paths.entries()) {
    if (attempt(() => parseRule(path.replace(' ', ' example.com')))) continue;
    problems.push([
      ['paths', index],
      `${quoted(path)} is no rule. Write one like POST /chat or GET /models/*.`,
    ]);
  }
  if (!dialect && paths.length === 0) problems.push([[], 'allows no request. Add dialect or paths.']);
  return problems;
}

/** Short forms that could not be written out. */
function unexpanded(data: unknown): Problem[] {
  const logins = fieldsAt(data, 'logins.*', 'oauth').flatMap(({ path, value }) => {
    const message = isRecord(value) && findOAuthProblem(String(path[1]), value);
    return message ? [{ path, message }] : [];
  });
  const dialects = fieldsAt(data, 'providerSetup.*', 'dialect')
    .filter(({ value }) => v.is(namedProviderSetup.entries.dialect, value))
    .map(({ path }) => ({
      path,
      message: 'has no effect. It needs this provider in providers, and the entry in dialects.',
    }));
  return [...logins, ...dialects];
}
