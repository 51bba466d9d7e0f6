import { dirname, join } from 'node:path';
import { lstat } from '../../host/files.js';
import { runGit } from '../../host/git.js';
import { inlineFile } from '../../host/inline.js';
import { decodePath } from '../../host/names.js';
import type { Host } from '../../model/host.js';
import { splitOutput, variablesFor, WITHOUT_FILTERS, type TreePlace } from './git.js';

const LIST_INDEX = inlineFile('./list-index.sh', import.meta.url);
const STATUS = [
  'status',
  '--porcelain',
  '-z',
  '-uall',
  '--ignored=matching',
  '--no-renames',
  '--ignore-submodules=all',
];

/** `ls-files -v` tags an assume-unchanged file in lower case, and a skip-worktree one with S. */
const MARKED = /\0[a-zS] ([^\0]+)/g;

export interface Status {
  lines: string[];
  /** The files that git has been told not to look at, so that the lines miss an edit to them. */
  marked: string[];
}

/** One shell asks both questions, since each spawn costs a start milliseconds. */
export async function readTreeStatus(place: TreePlace, project: string, host: Host): Promise<Status> {
  const output = await runGit(host, STATUS, {
    wrapper: LIST_INDEX + WITHOUT_FILTERS,
    cwd: place.workTree,
    writable: [project],
    environment: variablesFor(place),
  });
  const text = `\0${output.toString('latin1')}`;
  const end = text.indexOf('\0\0');
  return {
    lines: splitOutput(output.subarray(end + 1)),
    marked: findMarkedFiles(text.slice(0, end), place.workTree),
  };
}

function findMarkedFiles(listing: string, workTree: string): string[] {
  const folders = new Map<string, boolean>();
  const isPresent = (path: string): boolean => {
    // A sparse checkout marks whole folders that are not there.
    const folder = dirname(path);
    if (!folders.has(folder)) folders.set(folder, lstat(join(workTree, folder)) !== undefined);
    return folders.get(folder) === true && lstat(join(workTree, path))?.isDirectory() === false;
  };
  const names = Array.from(listing.matchAll(MARKED), ([, name = '']) => name);
  return names.map((name) => decodePath(Buffer.from(name, 'latin1'))).filter(isPresent);
}
