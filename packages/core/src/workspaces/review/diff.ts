import { MEGABYTE } from '../../host/files.js';
import { readContent } from '../../host/content.js';
import { checkChange } from './write-change.js';
import { computeHunks, type Hunk } from './line-diff.js';
import { treeOf, type Change, type Review } from './record.js';
import { classifyChange } from './summary.js';
import { findEntry, type TreeEntry } from '../../host/tree.js';

const MAX_TEXT_BYTES = 8 * MEGABYTE;
// As far as git looks for a NUL.
const SNIFFED_BYTES = 8000;

/** A change against the project as it is now. */
export interface FileDiff {
  path: string;
  change: 'new' | 'changed' | 'deleted';
  type: TreeEntry['kind'];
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

export function diffChange(review: Review, change: Change): FileDiff {
  const { path, hostRun, ignored = false } = change;
  const own = findEntry(review.project, path);
  const held = change.now && findEntry(treeOf(review), path);
  const [before, after] = [readDiffText(review.project, path, own), readDiffText(treeOf(review), path, held)];
  return {
    path,
    change: classifyChange(change),
    type: change.now ?? change.was ?? 'file',
    oldMode: formatGitMode(own),
    newMode: formatGitMode(held),
    hostRun,
    ignored,
    conflict: checkChange(review, change) === 'conflict',
    ...compareTexts(before, after),
  };
}

/** A missing text stands for content that is binary or too large. */
export function compareTexts(
  before?: string,
  after?: string,
): Pick<FileDiff, 'binary' | 'added' | 'removed' | 'hunks'> {
  const binary = before === undefined || after === undefined;
  const hunks = binary ? [] : computeHunks(before, after);
  const count = (sign: string): number =>
    hunks.reduce((sum, { lines }) => sum + lines.filter((line) => line.sign === sign).length, 0);
  return { binary, added: count('+'), removed: count('-'), hunks };
}

export function readDiffText(root: string, path: string, entry: TreeEntry | undefined): string | undefined {
  if (entry?.kind !== 'file' && entry?.kind !== 'link') return '';
  if (entry.stats.size > MAX_TEXT_BYTES) return undefined;
  return toDiffText(readContent(root, path, entry));
}

export function toDiffText(content: Buffer): string | undefined {
  const isText = content.length <= MAX_TEXT_BYTES && !content.subarray(0, SNIFFED_BYTES).includes(0);
  return isText ? content.toString('latin1') : undefined;
}

export function formatGitMode(entry: TreeEntry | undefined): string | undefined {
  if (entry?.kind === 'link') return '120000';
  return entry && (entry.kind === 'folder' ? '040' : '100') + entry.mode.toString(8).padStart(3, '0');
}
