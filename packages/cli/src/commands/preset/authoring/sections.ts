import { catalogueOf, getProvider, QUIRKS } from '#core/internal/policy.js';
import type { Preset } from '#core/internal/preset.js';

export interface Section {
  title: string;
  columns: string[];
  rows: string[][];
}

const pairs = (record: Record<string, string> | undefined): string[][] => Object.entries(record ?? {});

const listRoutePlaces = ({ routes = {} }: Preset): string[] => [
  ...(routes.gateways ?? []).map(({ variable, field }) => variable ?? field ?? ''),
  ...Object.keys(routes.switches ?? {}),
  ...(routes.selectedAt ?? []),
  ...(routes.files ?? []).flat(),
];

/** All that a preset grants, refuses and sets, for `sbx preset show` and for its README. */
export function sectionsOf(preset: Preset): Section[] {
  const setups = preset.providers.map((name) => preset.providerSetup?.[name] ?? {});
  const logins = Object.values(preset.logins ?? {});
  const downloads = (preset.install ?? []).flatMap((method) =>
    'npm' in method ? pairs(method.download) : [],
  );
  const sections: [string, string[], string[][]][] = [
    ['Providers', ['Name', 'Host', 'Key'], preset.providers.map((name) => providerRow(name, preset))],
    ['Providers that it defines', ['Name', 'Base URL', 'Paths'], listVendorRows(preset)],
    ['Also allowed', ['Rule', 'Why'], [preset, ...setups].flatMap(({ allow }) => pairs(allow))],
    [
      'Allowed for a login',
      ['Rule', 'Why'],
      logins.flatMap(({ allow, refresh }) => pairs({ ...allow, ...refresh })),
    ],
    ['Allowed while installing', ['Rule', 'Why'], downloads],
    [
      'Excluded',
      ['Rule', 'Why'],
      pairs(Object.assign({}, ...[preset, ...setups].map(({ exclude }) => exclude))),
    ],
    ['Quirks', ['Name', 'Why'], (preset.quirks ?? []).map((name) => [name, QUIRKS[name].reason])],
    [
      'Variables',
      ['Name', 'Value'],
      [...pairs(preset.env), ...(preset.passEnv ?? []).map((name) => [name, 'from your shell'])],
    ],
    ['Written to the private home', ['Path'], Object.keys(preset.files ?? {}).map((path) => [path])],
    ['Checked for another model route', ['Setting or file'], listRoutePlaces(preset).map((place) => [place])],
    ['Copied from your home', ['Path', 'Why'], pairs(preset.copyIn)],
    [
      'Shared by all projects',
      ['Path', 'Why'],
      logins.map(({ file, fields }) => [file, `the login: ${fields.join(', ')}`]),
    ],
    ['Shown from the system', ['Path', 'Why'], pairs(preset.readOnly)],
    ['Read-only in the project', ['Path', 'Why'], pairs(preset.hostRun)],
    [
      'Arguments',
      ['Kind', 'Words'],
      Object.entries(preset.arguments ?? {}).map(([kind, words]) => [kind, words.join(' ')]),
    ],
  ];
  return sections
    .filter(([, , rows]) => rows.length > 0)
    .map(([title, columns, rows]) => ({ title, columns, rows }));
}

const listVendorRows = (preset: Preset): string[][] =>
  Object.keys(preset.vendorProviders ?? {}).map((name) => {
    const { baseUrl, paths } = getProvider(name, catalogueOf(preset));
    return [name, baseUrl, paths.join('; ')];
  });

function providerRow(name: string, preset: Preset): string[] {
  const { baseUrl, hosts = [], keys, generalKeys = [] } = getProvider(name, catalogueOf(preset));
  const variables = [...keys, ...(preset.providerSetup?.[name]?.keys ?? []), ...generalKeys];
  return [name, [baseUrl.split('/')[2], ...hosts].join(', '), variables.join(', ')];
}
