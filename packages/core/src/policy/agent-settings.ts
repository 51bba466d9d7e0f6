// Looks values up in the shell and in the agent's own settings, and remembers where each was found.
import type { Environment } from '../model/host.js';
import type { Catalogue } from '../model/provider.js';
import type { SettingsField } from '../model/route.js';
import { entriesAt } from '../preset/entries.js';
import type { Preset } from '../preset/schema.js';
import { fillTemplate, type TemplateValues } from '../text/template.js';

/** One of the agent's user-level files. */
export interface AgentSettings {
  file: string;
  /** Missing when the file cannot be read or parsed. */
  data?: unknown;
  /** Set for a dotenv file, whose data is all variables. */
  holdsVariables?: boolean;
  /** Why sbx cannot rely on it. */
  problem?: string;
}

export interface RouteSources {
  preset?: Preset;
  catalogue: Catalogue;
  environment: Environment;
  /** Later files win. */
  settings: AgentSettings[];
}

/** A value, and where it was found. */
export interface Found {
  value: string;
  setting: string;
  file?: string;
  problem?: string;
  fields: SettingsField[];
}

/** The provider that the settings select. */
export interface Selection extends Found {
  id: string;
}

export function findFields(settings: AgentSettings[], place: string): (Found & { keys: string[] })[] {
  const steps = place.split('.');
  return settings.flatMap(({ file, data, problem }) =>
    entriesAt({ data }, ['data', ...steps.slice(0, -1)].join('.'))
      .filter(({ key, value }) => key === steps.at(-1) && /^(string|number|boolean)$/.test(typeof value))
      .map(({ path, value }) => {
        const keys = path.slice(1).map(String);
        const fields = [{ file, keys }];
        return { value: String(value).trim(), setting: keys.join('.'), file, problem, keys, fields };
      }),
  );
}

/** The value that wins comes first. */
export function findVariable(name: string, { preset, environment, settings }: RouteSources): Found[] {
  const table = preset?.routes?.variablesAt;
  const inSettings = table ? findFields(settings, `${table}.${name}`) : [];
  const inDotenv = findFields(
    settings.filter(({ holdsVariables }) => holdsVariables),
    name,
  );
  const inShell = { value: environment[name]?.trim() ?? '', setting: name, fields: [] };
  return [...inSettings.reverse(), inShell, ...inDotenv.reverse()].filter(({ value }) => value !== '');
}

export function findSelections({ preset, settings }: RouteSources): Selection[] {
  const topLevel = Object.assign({}, ...settings.map(({ data }) => data)) as TemplateValues;
  return (preset?.routes?.selectedAt ?? []).flatMap((place) => {
    const all = findFields(settings, fillTemplate(place, topLevel));
    const last = all.at(-1);
    if (!last?.value) return [];
    // Some agents select with "provider/model".
    return [{ ...last, id: last.value.split('/')[0] ?? '', fields: all.flatMap(({ fields }) => fields) }];
  });
}
