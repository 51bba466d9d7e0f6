import { join, relative } from 'node:path';
import type { CommitNote } from '../../model/commits.js';
import type { Host } from '../../model/host.js';
import { isWithin, isWithinAny } from '../../model/paths.js';
import { GIT_TRACE } from '../../project/git-config.js';
import type { CommitRecord } from '../../state/commit-record.js';
import { attempt } from '../../text/errors.js';
import { abridged, printable, shellWord } from '../../text/printable.js';
import { decodeName } from './git.js';
import { readText } from './private-refs.js';

// A git command that stops at a protected file leaves no state behind, so sbx learns of it from git's trace.

/** Git does not translate these. */
const WRITE_ERROR = /^error unable to (?:unlink old '(.+)'|create (?:file|symlink) (.+)): /gm;
const MAX_PATHS = 10;

/** The protected or hidden paths in which git inside failed to write a file, relative to the project. */
export function readBlockedWrites(common: string, { checkouts = [] }: CommitRecord): string[] {
  const trace = attempt(() => readText(common, GIT_TRACE)) ?? '';
  const failed = new Set([...trace.matchAll(WRITE_ERROR)].map(([, old, added = '']) => old ?? added));
  const names = [...failed].map(decodeName);
  // The trace does not say in which work tree, so the project's own comes first.
  const blocked = names.flatMap((name) => {
    const checkout = checkouts.find(({ skipped }) => isWithinAny(name, skipped));
    const mounted = checkout?.skipped.findLast((path) => isWithin(name, path));
    return checkout && mounted ? join(checkout.path, mounted) : [];
  });
  return [...new Set(blocked)].slice(0, MAX_PATHS);
}

export function noteBlockedWrites({ project, hidden, blocked = [] }: CommitRecord, host: Host): CommitNote[] {
  if (blocked.length === 0) return [];
  const options = blocked.map((path) =>
    isWithinAny(path, hidden)
      ? `--reveal ${shellWord(printable(`./${path}`))}`
      : `--rw ${shellWord(printable(relative(host.cwd, join(project, path)) || '.'))}`,
  );
  return [
    {
      ref: abridged(blocked, MAX_PATHS),
      outcome: 'kept',
      part: 'blocked-write',
      why: 'git must write a protected file that has a conflict or uncommitted changes',
      take: options.join(' '),
    },
  ];
}
