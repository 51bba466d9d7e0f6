import { isRecord } from '../text/data-values.js';

export type PresetData = Record<string, unknown>;

/** Maps merge, anything else replaces, and null removes what was inherited. */
export function overlay(base: PresetData, own: PresetData): PresetData {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(own)) {
    const below = merged.get(key);
    if (value === null && below !== undefined) merged.delete(key);
    else merged.set(key, isRecord(below) && isRecord(value) ? overlay(below, value) : value);
  }
  return Object.fromEntries(merged);
}
