import { readUserText } from '../host/text-file.js';
import { isRecord, type KeyPath } from '../text/data-values.js';
import { parseData } from '../text/document.js';
import { SbxError } from '../text/errors.js';
import { printable, quoted } from '../text/printable.js';
import { suggestion } from '../text/suggest.js';
import { expandDialects } from './expand-dialects.js';
import { expandOAuth } from './expand-oauth.js';
import { formatProblems, type Problem } from './format-problems.js';
import { expandGroups, findWrittenPath } from './groups.js';
import { overlay, type PresetData } from './overlay.js';
import { providerProblems } from './provider-problems.js';
import { PRESET_SCHEMA_VERSION, type Preset } from './schema.js';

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
  return { data: expandGroups(data), locate: (path) => locate(findWrittenPath(data, path)) };
}

export function draftOf({ data: own, locate }: PresetFile, known: Map<string, Preset>): Draft {
  const parent = typeof own.extends === 'string' ? known.get(own.extends) : {};
  if (!parent) {
    const others = [...known.keys()].filter((name) => name !== own.name);
    const advice = others.length > 0 ? ` ${suggestion(String(own.extends), others)}` : '';
    const message = `no usable preset is named ${quoted(String(own.extends))}.${advice}`;
    return { data: own, locate, problems: [{ path: ['extends'], message }] };
  }
  const inherited = Object.fromEntries(
    Object.entries(parent).filter(([key]) => !NOT_INHERITED.includes(key)),
  );
  // Each file's short forms are written out first, so that a child can change or remove any part of the result.
  const data = overlay(inherited, expandOAuth(expandDialects(own, overlay(inherited, own))));
  return { data, locate, problems: [...formatProblems(data), ...providerProblems(data)] };
}

const NOT_INHERITED = ['schemaVersion', 'name', 'aliases', 'extends', 'readFrom'];

/** A fault in a shared entry is found once for each provider, and said once. */
export const describeProblems = ({ problems, locate }: Draft): string[] => [
  ...new Set(problems.map(({ path, message }) => `${locate(path)}: ${printable(message)}`)),
];

export function checkedPreset(draft: Draft): Preset {
  if (draft.problems.length === 0) return draft.data as Preset;
  throw new SbxError('bad-config', describeProblems(draft).join('\n'));
}

/** A preset file that extends no other, checked against the format. */
export const readPresetFile = (file: string): Preset =>
  checkedPreset(draftOf(openPresetFile(file), new Map()));
