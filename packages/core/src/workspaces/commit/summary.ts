import type { CommitNote } from '../../model/commits.js';
import { BRANCHES } from '../../model/repository.js';
import { shellWord } from '../../text/printable.js';
import {
  decodeName,
  formatRange,
  isSamePlace,
  isUtf8Name,
  joinLines,
  readUserRefs,
  splitLines,
} from './git.js';
import { listHostRun } from './inspect.js';
import { listChangesIn } from './stage.js';
import { readStashes } from './stashes.js';
import type { GitSync } from './update.js';

/** One note for each branch and stash that was imported during a run, however many steps that took. */
export async function summariseImported({ git, record }: GitSync): Promise<CommitNote[]> {
  const { progress, start } = record;
  if (!progress) return [];
  const { userTips, userHead, landed } = progress;
  const hasSwitched = !isSamePlace(start.head, userHead);
  if (Object.keys(landed).length + progress.stashes.length === 0 && !hasSwitched) return [];
  const made = new Set(progress.made);
  const signs = (await git(['config', '--type=bool', '--default=false', 'commit.gpgSign'])).trim() === 'true';
  const { tips, head } = await readUserRefs(git);
  const describe = async (tip: string, name: string) => {
    const range = formatRange([tip], progress.branches);
    const own = splitLines(await git(['rev-list', '--stdin'], range)).filter((id) => made.has(id));
    const commits = own.length;
    const hostRun = listHostRun(await listChangesIn(git, joinLines(own)), record.hostRunFiles);
    if (!signs || commits === 0 || !isUtf8Name(name)) return { commits, hostRun };
    const listing = await git(['rev-list', '--first-parent', '--parents', '--stdin'], range);
    const rows = splitLines(listing).map((line) => line.split(' '));
    const oldest = rows.findLast(([id = '']) => made.has(id)) ?? rows.at(-1);
    const base = oldest?.[1]?.slice(0, 12) ?? '--root';
    const sign = `git rebase --gpg-sign --force-rebase --rebase-merges --autostash ${base} ${name && shellWord(name)}`;
    return { commits, hostRun, sign: sign.trim() };
  };
  const notes: CommitNote[] = [];
  for (const [ref, { oldTip }] of Object.entries(landed)) {
    const tip = tips[ref];
    if (!tip) continue;
    const details = await describe(tip, ref.slice(BRANCHES.length));
    notes.push({ ref, outcome: userTips[ref] ? 'moved' : 'created', ...details, oldTip });
  }
  if (hasSwitched && isSamePlace(head, start.head)) {
    const details = head.ref || !head.commit ? {} : await describe(head.commit, '');
    notes.push({ ref: head.ref ?? head.commit ?? 'HEAD', outcome: 'switched', ...details });
  }
  if (progress.stashes.length === 0) return notes;
  for (const { message } of (await readStashes(git)).filter(({ id }) => progress.stashes.includes(id))) {
    notes.push({ ref: decodeName(message), outcome: 'created', part: 'stash' });
  }
  return notes;
}
