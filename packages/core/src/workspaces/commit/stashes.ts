import { rmSync } from 'node:fs';
import { withConfinedEntry, writeConfined } from '../../host/confined.js';
import { ifPresent } from '../../host/tree.js';
import type { CommitNote } from '../../model/commits.js';
import type { Stash } from '../../state/commit-record.js';
import { decodeName, deleteRef, isUtf8Name, joinLines, splitLines, type Git } from './git.js';
import { inspectCommits } from './inspect.js';
import { logReplaced } from './leftovers.js';
import { keepRef, type GitSync } from './update.js';

const STASH = 'refs/stash';

const omitStashes = (stashes: Stash[], others: Stash[]): Stash[] =>
  stashes.filter(({ id }) => !others.some((other) => other.id === id));

/** The user's stashes, oldest first. */
export async function readStashes(git: Git): Promise<Stash[]> {
  const query = ['log', '--walk-reflogs', '--no-show-signature', '--format=%H %gs', STASH, '--'];
  // Git fails when there is none.
  const lines = splitLines(await git(query).catch(() => ''));
  return lines
    .reverse()
    .map((line) => ({ id: line.slice(0, line.indexOf(' ')), message: line.slice(line.indexOf(' ') + 1) }));
}

export function writePrivateStashes(common: string, stashes: Stash[]): void {
  const newest = stashes.at(-1);
  if (!newest) {
    for (const path of [STASH, `logs/${STASH}`]) {
      ifPresent(() => withConfinedEntry(common, path, (place) => rmSync(place, { force: true })));
    }
    return;
  }
  const author = `sbx <sbx> ${Math.floor(Date.now() / 1000)} +0000`;
  const log = stashes.map(
    ({ id, message }, index) =>
      `${stashes[index - 1]?.id ?? '0'.repeat(id.length)} ${id} ${author}\t${message}`,
  );
  writeConfined(common, `logs/${STASH}`, Buffer.from(joinLines(log), 'latin1'));
  writeConfined(common, STASH, `${newest.id}\n`);
}

/** Drops from the user's list what the sandbox dropped, and adds what it added. */
export async function importStashes(sync: GitSync): Promise<CommitNote[]> {
  const { git, record, end, known, types } = sync;
  const { stashes: shared = [] } = record.start;
  const { stashes = shared } = end;
  const dropped = sync.objection ? [] : omitStashes(shared, stashes);
  const added = omitStashes(stashes, shared).filter(({ id }) => types.get(id) === 'commit');
  const notes: CommitNote[] = [];
  for (const stash of dropped) await dropStash(sync, stash);
  record.start.stashes = omitStashes(shared, dropped);
  for (const stash of added) {
    const { id } = stash;
    const why = sync.objection ?? (await inspectCommits(git, record, known, id)).objection;
    if (why) {
      notes.push(...(await keepRef(sync, `${STASH}-${id.slice(0, 8)}`, id, why)));
      continue;
    }
    const message = decodeName(stash.message).slice(0, 1000);
    if (omitStashes([stash], await readStashes(git)).length > 0) {
      await git([
        'update-ref',
        '--create-reflog',
        '-m',
        (isUtf8Name(message) && message) || 'sbx',
        STASH,
        id,
      ]);
    }
    record.start.stashes.push(stash);
    record.progress?.stashes.push(id);
  }
  return notes;
}

async function dropStash(sync: GitSync, stash: Stash): Promise<void> {
  const { git, record } = sync;
  const list = (await readStashes(git)).reverse();
  const position = list.findIndex(({ id }) => id === stash.id);
  if (position < 0) return;
  // The user's own work stays within reach, in case the sandbox dropped it unapplied.
  if (!record.progress?.stashes.includes(stash.id)) await logReplaced(sync, [stash]);
  if (list.length === 1) await deleteRef(git, STASH, stash.id);
  else await git(['reflog', 'delete', '--updateref', '--rewrite', `${STASH}@{${position}}`]);
}
