import { confirm, say } from '#core/internal/command.js';
import { hasFailure, type Host } from '#core/internal/model.js';
import { printable, quoted, SbxError } from '#core/internal/text.js';
import {
  applyWaitingFiles,
  describeCommits,
  listWaitingFiles,
  recoverCommits,
} from '#core/internal/workspaces.js';

/** `sbx apply --commits`: copies out what `--git commit` runs left waiting. A pending review is not touched. */
export async function applyWaitingCommits(project: string, [path]: string[], host: Host): Promise<number> {
  if (path !== undefined) {
    throw new SbxError('bad-input', `--commits takes no paths. Leave out ${quoted(path)}, or --commits.`);
  }
  const notes = await recoverCommits(project, host);
  if (notes.length === 0) say('no commits are waiting in this project.');
  describeCommits(notes).forEach(say);
  return hasFailure(notes) ? 1 : 0;
}

/** Gives protected files the content that a `--git commit` run left them in git. Returns the exit status. */
export async function applyProtectedFiles(
  project: string,
  chosen: string[],
  yes: boolean | undefined,
  host: Host,
): Promise<number> {
  if (chosen.length === 0) return 0;
  // One that a review has just changed waits no longer.
  const names = (await listWaitingFiles(project, host)).filter((name) => chosen.includes(name));
  if (names.length === 0) return 0;
  const list = names.map((name) => `  ${printable(name)}`);
  say([`git has other versions of these protected files. To see them: ${host.sbx} diff`, ...list].join('\n'));
  if (!(await confirm('Apply these protected files?', yes))) return 1;
  await applyWaitingFiles(project, names, host);
  say('applied.');
  return 0;
}
