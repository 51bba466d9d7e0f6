import { isRecord, type KeyPath } from '../text/data-values.js';
import { mapEntriesAt } from './entries.js';
import { overlay, type PresetData } from './overlay.js';

const SETUP_SECTIONS = ['dialects', 'providerSetup', 'ownProviders', 'clouds'];
const GROUPED_SECTIONS = ['allow', 'exclude', 'copyIn', 'readOnly', 'hostRun', ...SETUP_SECTIONS];
// The comma tells a group from a template slot such as {region}.
const GROUP = /^([^{]*)\{([^{}]*,[^{}]*)\}(.*)$/s;

/** Writes out `.agent/{hooks,skills}: reason` as one entry each. A key may hold one group. Maps of one name merge. */
export function expandGroups(data: PresetData): PresetData {
  const sections = GROUPED_SECTIONS.flatMap((section) => {
    const entries = data[section];
    if (!isRecord(entries)) return [];
    const expanded = new Map<string, unknown>();
    for (const [key, value] of Object.entries(entries)) {
      for (const each of spellings(key)) {
        const earlier = expanded.get(each);
        expanded.set(each, isRecord(earlier) && isRecord(value) ? overlay(earlier, value) : value);
      }
    }
    return [[section, Object.fromEntries(expanded)]];
  });
  return { ...data, ...Object.fromEntries(sections) };
}

function spellings(key: string): string[] {
  const [, before, choices, after] = GROUP.exec(key) ?? [];
  return choices?.split(',').map((choice) => `${before}${choice.trim()}${after}`) ?? [key];
}

/** Where the author wrote what a group or a dialect has since put at `path`. */
export function findWrittenPath(written: PresetData, path: KeyPath): KeyPath {
  const [section = '', name, ...rest] = path;
  if (name === undefined || !GROUPED_SECTIONS.includes(String(section))) return path;
  const named = mapEntriesAt(written, [String(section)]).filter(({ key }) =>
    spellings(key).includes(String(name)),
  );
  const shared = section === 'providerSetup' ? mapEntriesAt(written, ['dialects']) : [];
  const source = [...shared, ...named].findLast(({ value }) => holds(value, rest));
  return source ? [...source.path, ...rest] : path;
}

const holds = (value: unknown, [step, ...rest]: KeyPath): boolean =>
  step === undefined ||
  (typeof value === 'object' && value !== null && step in value && holds(Reflect.get(value, step), rest));
