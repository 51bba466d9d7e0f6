import { isRecord } from '../text/data-values.js';

const GROUPED_SECTIONS = ['allow', 'exclude', 'copyIn', 'readOnly', 'hostRun'];
// The comma tells a group from a template slot such as {region}.
const GROUP = /^([^{]*)\{([^{}]*,[^{}]*)\}(.*)$/s;

/** Writes out `.agent/{hooks,skills}: reason` as one entry each. A key may hold one group. */
export function expandGroups(data: Record<string, unknown>): Record<string, unknown> {
  const sections = GROUPED_SECTIONS.flatMap((section) => {
    const entries = data[section];
    if (!isRecord(entries)) return [];
    const expanded = Object.entries(entries).flatMap(([key, reason]) =>
      spellings(key).map((each) => [each, reason]),
    );
    return [[section, Object.fromEntries(expanded)]];
  });
  return { ...data, ...Object.fromEntries(sections) };
}

function spellings(key: string): string[] {
  const [, before, choices, after] = GROUP.exec(key) ?? [];
  return choices?.split(',').map((choice) => `${before}${choice.trim()}${after}`) ?? [key];
}
