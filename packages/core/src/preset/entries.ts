import { parseRule, type Rule } from '#egress/rules/index.js';
import { isRecord, type KeyPath } from '../text/data-values.js';
import { fillTemplate } from '../text/template.js';

export interface PresetEntry {
  path: KeyPath;
  key: string;
  value: unknown;
}

/** The entries of each map or list at a dotted place, where `*` is any key. The data may be of any shape. */
export function entriesAt(data: unknown, place: string): PresetEntry[] {
  let found: PresetEntry[] = [{ path: [], key: '', value: data }];
  for (const step of [...place.split('.'), '*']) {
    found = found.flatMap(childrenOf).filter(({ key }) => step === '*' || key === step);
  }
  return found;
}

export function childrenOf({ path, value: parent }: PresetEntry): PresetEntry[] {
  const isList = Array.isArray(parent);
  if (!isList && !isRecord(parent)) return [];
  return Object.entries(parent).map(([key, value]) => ({
    path: [...path, isList ? Number(key) : key],
    key,
    value,
  }));
}

/** The entries of maps only: the keys of a list that stands in a map's place mean nothing. */
export const mapEntriesAt = (data: unknown, places: string[]): PresetEntry[] =>
  places.flatMap((place) => entriesAt(data, place)).filter(({ path }) => typeof path.at(-1) === 'string');

export const RUN_RULES = ['allow', 'providerSetup.*.allow', 'logins.*.allow', 'logins.*.refresh'];
export const EXCLUDE_RULES = ['exclude', 'providerSetup.*.exclude'];
export const ALLOW_RULES = [...RUN_RULES, 'install.*.download'];

/** Reads an entry's rule. Only a provider's rules may name its region. */
export const ruleOf = ({ key, path }: PresetEntry): Rule =>
  parseRule(path[0] === 'providerSetup' ? fillTemplate(key, { region: 'us-east-1' }) : key);
