import { DEFAULT_QUIRKS, QUIRKS, type Quirk } from '../catalog/quirks.js';
import type { Environment } from '../model/host.js';
import { ASKED_FOR, type Variable } from '../model/policy.js';
import type { Preset } from '../preset/schema.js';
import { collectSetting, latestSetting, type Layer } from '../settings/settings.js';
import { readVariable } from '../settings/values.js';
import { variablesOf } from './provider-access.js';

// Named one by one: people put tokens in LC_ variables, because ssh forwards those.
const LOCALE = ['ALL', 'COLLATE', 'CTYPE', 'MESSAGES', 'MONETARY', 'NUMERIC', 'TIME'].map(
  (part) => `LC_${part}`,
);
const TERMINAL = [
  'TERM',
  'COLORTERM',
  'COLORFGBG',
  'TERM_PROGRAM',
  'TERM_PROGRAM_VERSION',
  'NO_COLOR',
  'FORCE_COLOR',
];
export const PASSED_VARIABLES = [
  ...TERMINAL,
  ...LOCALE,
  'LANG',
  'LANGUAGE',
  'LOCALE_ARCHIVE',
  'TZ',
  'EDITOR',
  'VISUAL',
  'CI',
];

export const quirksOf = (preset?: Preset): (Quirk & { source: string })[] =>
  [...new Set([...DEFAULT_QUIRKS, ...(preset?.quirks ?? [])])].map((name) => ({
    ...QUIRKS[name],
    source: `quirk ${name}`,
  }));

/** The allowlist of variables, in rising order of precedence. `withheld` are never taken from the user. */
export function allowedVariables(
  { preset, layers, environment }: { preset?: Preset; layers: Layer[]; environment: Environment },
  fromProviders: Variable[],
  withheld: string[],
): Variable[] {
  const presetSource = `preset ${preset?.name}`;
  const yolo = latestSetting(layers, 'yolo') ? preset?.yolo?.env : undefined;
  const fromUser = collectSetting(layers, 'env').map(({ value: text, source }): Variable => {
    const { name, value } = readVariable(text);
    return { name, source, reason: ASKED_FOR, ...(value !== undefined && { value, given: true }) };
  });
  return [
    ...PASSED_VARIABLES.map((name) => ({ name, source: 'sbx', reason: 'terminal and language' })),
    ...quirksOf(preset).flatMap((quirk) => variablesOf(quirk.env, quirk.source, quirk.reason)),
    ...variablesOf(preset?.env, presetSource, 'turns off telemetry and updates'),
    ...fromProviders,
    ...(preset?.passEnv ?? []).map((name) => ({ name, source: presetSource, reason: "the user's setting" })),
    ...variablesOf(yolo, presetSource, '--yolo'),
    ...fromUser.filter(({ name }) => !withheld.includes(name)),
  ].filter((variable: Variable) => variable.value !== undefined || environment[variable.name] !== undefined);
}
