import { MEGABYTE } from '../host/files.js';
import { contentOf } from './content.js';
import { stateOf } from './land.js';
import { hunksOf, type Hunk } from './line-diff.js';
import { treeOf, type Change, type Review } from './record.js';
import { verbOf } from './summary.js';
import { lookUp, type Entry } from './tree.js';

const MOST_TEXT_BYTES = 8 * MEGABYTE;
// As far as git looks for a NUL.
const SNIFFED_BYTES = 8000;

/** A change against the project as it is now. */
export interface FileDiff {
  path: string;
  change: 'new' | 'changed' | 'deleted';
  type: Entry['kind'];
  /** As git writes them, such as 100644. */
  oldMode?: string;
  newMode?: string;
  hostRun?: string;
  ignored: boolean;
  conflict: boolean;
  /** Binary, or too large to show. */
  binary: boolean;
  added: number;
  removed: number;
  /** Their text has one character for each byte. */
  hunks: Hunk[];
}

export function diffOf(review: Review, change: Change): FileDiff {
  const { path, hostRun, ignored = false } = change;
  const own = lookUp(review.project, path);
  const held = change.now && lookUp(treeOf(review), path);
  const [before, after] = [textOf(review.project, path, own), textOf(treeOf(review), path, held)];
  const binary = before === undefined || after === undefined;
  const hunks = binary ? [] : hunksOf(before, after);
  const count = (sign: string): number =>
    hunks.reduce((sum, { lines }) => sum + lines.filter((line) => line.sign === sign).length, 0);
  return {
    path,
    change: verbOf(change),
    type: change.now ?? change.was ?? 'file',
    oldMode: modeOf(own),
    newMode: modeOf(held),
    hostRun,
    ignored,
    conflict: stateOf(review, change) === 'conflict',
    binary,
    added: count('+'),
    removed: count('-'),
    hunks,
  };
}

function textOf(root: string, path: string, entry: Entry | undefined): string | undefined {
  if (entry?.kind !== 'file' && entry?.kind !== 'link') return '';
  if (entry.stats.size > MOST_TEXT_BYTES) return undefined;
  const content = contentOf(root, path, entry);
  return content.subarray(0, SNIFFED_BYTES).includes(0) ? undefined : content.toString('latin1');
}

function modeOf(entry: Entry | undefined): string | undefined {
  if (entry?.kind === 'link') return '120000';
  return entry && (entry.kind === 'folder' ? '040' : '100') + entry.mode.toString(8).padStart(3, '0');
}
