import * as v from 'valibot';
import { SbxError } from '../errors.js';
import type { KeyPath } from '../settings/check.js';
import { parseData } from '../settings/document.js';
import { readUserText } from '../settings/text-file.js';
import { printable } from '../text/printable.js';
import { presetSchema, type Preset } from './schema.js';

/** A preset file, read as data and checked against the schema. */
export function readPresetFile(file: string): Preset {
  const { data, locate } = parseData(readUserText(file), file);
  const result = v.safeParse(presetSchema, data);
  if (result.success) return result.output;
  const problems = result.issues.map(
    ({ path = [], message }) => `${locate(path.map(({ key }) => key) as KeyPath)}: ${printable(message)}`,
  );
  throw new SbxError('bad-config', problems.join('\n'));
}
