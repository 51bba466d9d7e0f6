import { readUserText } from '../host/text-file.js';
import { isRecord, type KeyPath } from '../text/data-values.js';
import { parseData } from '../text/document.js';
import { SbxError } from '../text/errors.js';
import { printable, quoted } from '../text/printable.js';
import { suggestion } from '../text/suggest.js';
import { formatProblems, type Problem } from './format-problems.js';
import { expandGroups } from './groups.js';
import { PRESET_SCHEMA_VERSION, type Preset } from './schema.js';

export type PresetData = Record<string, unknown>;

export interface PresetFile {
  data: PresetData;
  /** `file:line: key` for a place in the data. */
  locate: (path: KeyPath) => string;
}

/** A file's data laid over its parent's, with all that keeps it from being a preset. */
export interface Draft extends PresetFile {
  problems: Problem[];
}

/** Parses a preset file. It is only ever data. */
export function openPresetFile(file: string): PresetFile {
  const { data, locate } = parseData(readUserText(file), file);
  if (!isRecord(data)) {
    throw new SbxError('bad-config', `${locate([])}: a preset is a map that starts with "schemaVersion: 1".`);
  }
  // A newer format's keys would only bury the one thing to do.
  if (typeof data.schemaVersion === 'number' && data.schemaVersion > PRESET_SCHEMA_VERSION) {
    throw new SbxError(
      'bad-config',
      `${locate(['schemaVersion'])}: it needs version ${data.schemaVersion} of the format, and this sbx reads ${PRESET_SCHEMA_VERSION}. Update sbx.`,
    );
  }
  return { data: expandGroups(data), locate };
}

export function draftOf({ data: own, locate }: PresetFile, known: Map<string, Preset>): Draft {
  const parent = typeof own.extends === 'string' ? known.get(own.extends) : {};
  if (!parent) {
    const others = [...known.keys()].filter((name) => name !== own.name);
    const advice = others.length > 0 ? ` ${suggestion(String(own.extends), others)}` : '';
    const message = `no usable preset is named ${quoted(String(own.extends))}.${advice}`;
    return { data: own, locate, problems: [{ path: ['extends'], message }] };
  }
  const inherited = Object.entries(parent).filter(([key]) => !NOT_INHERITED.includes(key));
  const data = overlay(Object.fromEntries(inherited), own);
  return { data, locate, problems: formatProblems(data) };
}

const NOT_INHERITED = ['schemaVersion', 'name', 'aliases', 'extends', 'readFrom'];

/** Maps merge, anything else replaces, and null removes what was inherited. */
function overlay(base: PresetData, own: PresetData): PresetData {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(own)) {
    const below = merged.get(key);
    if (value === null && below !== undefined) merged.delete(key);
    else merged.set(key, isRecord(below) && isRecord(value) ? overlay(below, value) : value);
  }
  return Object.fromEntries(merged);
}

export const describeProblems = ({ problems, locate }: Draft): string[] =>
  problems.map(({ path, message }) => `${locate(path)}: ${printable(message)}`);

export function checkedPreset(draft: Draft): Preset {
  if (draft.problems.length === 0) return draft.data as Preset;
  throw new SbxError('bad-config', describeProblems(draft).join('\n'));
}

/** A preset file that extends no other, checked against the format. */
export const readPresetFile = (file: string): Preset =>
  checkedPreset(draftOf(openPresetFile(file), new Map()));
