// An agent's arguments, and a variable that holds settings, can name a route as its files can.
import { resolve } from 'node:path';
import type { AgentSettings } from '../policy/agent-settings.js';
import type { Preset } from '../preset/schema.js';
import { MalformedDataError, parseDataText } from '../text/data-formats.js';
import { getValueAt, mergeTables, nestValue, type DataTable } from '../text/data-values.js';

type Routes = NonNullable<Preset['routes']>;

const ARGUMENTS = "the agent's arguments";

/** The values of these options, as `--name value`, `--name=value` or `-nvalue`. */
export function listOptionValues(args: string[], options: string[] = []): string[] {
  const words = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  return words.flatMap((word, index) => {
    if (options.includes(word)) return words.slice(index + 1, index + 2);
    const option = options.find((name) => word.startsWith(name.startsWith('--') ? `${name}=` : name));
    return option ? [word.slice(option.length).replace(/^=/, '')] : [];
  });
}

/** Settings that are given as JSON text in the arguments, and the files that are named there. */
export function splitSettingsOptions(routes: Routes, args: string[], cwd: string) {
  const values = listOptionValues(args, routes.options?.settings);
  const isText = (value: string): boolean => value.trim().startsWith('{');
  return {
    texts: values.filter(isText).map((text) => ({ file: ARGUMENTS, text })),
    files: values.filter((value) => !isText(value)).map((path) => resolve(cwd, path)),
  };
}

/** What the agent's options assign and select, and what sbx's `--model` selects among the `earlier` settings. */
export async function readAgentArguments(
  { options = {}, selectedAt = [], gateways = [] }: Routes,
  args: string[],
  model: string | undefined,
  earlier: AgentSettings[],
): Promise<AgentSettings[]> {
  const tables = await Promise.all(listOptionValues(args, options.assign).map(parseAssignment));
  const [prefix = ''] = model?.includes('/') ? model.split('/') : [];
  // A gateway's own model may be called vendor/name, so only the name of an entry selects.
  const isEntry = gateways.some(({ field = '' }) => {
    const keys = field.split('.').map((key) => (key === '*' ? prefix : key));
    return field.includes('*') && earlier.some(({ data }) => getValueAt(data, keys) !== undefined);
  });
  const selected = [
    ...(model && isEntry && !options.assign ? [model] : []),
    ...listOptionValues(args, options.selectByModel).filter((value) => value.includes('/')),
    ...listOptionValues(args, options.select),
  ].at(-1);
  if (selected && selectedAt[0]) tables.push(nestValue(selectedAt[0].split('.'), selected));
  return tables.length > 0 ? [{ file: ARGUMENTS, data: tables.reduce(mergeTables) }] : [];
}

/** `a.b=VALUE`, where a value that is no TOML is text. */
async function parseAssignment(assignment: string): Promise<DataTable> {
  const [key = '', ...rest] = assignment.split('=');
  const text = rest.join('=').trim();
  const keys = key.trim().split('.');
  try {
    return nestValue(keys, getValueAt(await parseDataText(`value = ${text}`, 'toml'), ['value']));
  } catch (error) {
    if (error instanceof MalformedDataError) return nestValue(keys, text);
    throw error;
  }
}

/** The profile that the arguments name. One that is no plain name is left for the agent to refuse. */
export const findProfile = ({ options }: Routes, args: string[]): string | undefined =>
  listOptionValues(args, options?.profile).findLast((name) => /^\w[\w.-]*$/.test(name));

/** The preset, with the file of the chosen profile among those that are copied in. */
export function withProfileCopied(preset: Preset, args: string[]): Preset {
  const { routes = {} } = preset;
  const profile = findProfile(routes, args);
  const place = routes.files?.flat().find((file) => file.startsWith('~/') && file.includes('{profile}'));
  if (!profile || !place) return preset;
  const path = place.slice('~/'.length).replace('{profile}', profile);
  return { ...preset, copyIn: { ...preset.copyIn, [path]: 'the profile that you named' } };
}
