import { join, resolve } from 'node:path';
import { confirm, say } from '#core/internal/command.js';
import { showPath } from '#core/internal/host.js';
import { hasFailure, isWithin, type Host } from '#core/internal/model.js';
import { quoted, SbxError } from '#core/internal/text.js';
import {
  applyWaitingFiles,
  describeCommits,
  listWaitingFiles,
  recoverCommits,
} from '#core/internal/workspaces.js';

/** `sbx apply --commits`: lands what `--git commit` runs left waiting. A pending review is not touched. */
export async function applyWaitingCommits(project: string, [path]: string[], host: Host): Promise<number> {
  if (path !== undefined) {
    throw new SbxError('bad-input', `--commits takes no paths. Leave out ${quoted(path)}, or --commits.`);
  }
  const notes = await recoverCommits(project, host);
  if (notes.length === 0) say('no commits are waiting in this project.');
  describeCommits(notes).forEach(say);
  return hasFailure(notes) ? 1 : 0;
}

/** Gives protected files the content that a `--git commit` run left them in git. Undefined if none waits. */
export async function applyProtectedFiles(
  project: string,
  paths: string[],
  yes: boolean | undefined,
  host: Host,
): Promise<boolean | undefined> {
  const isChosen = (name: string): boolean =>
    paths.length === 0 || paths.some((path) => isWithin(join(project, name), resolve(host.cwd, path)));
  const names = (await listWaitingFiles(project, host)).filter(isChosen);
  if (names.length === 0) return undefined;
  const list = names.map((name) => `  ${showPath(name)}`);
  say(['git has other versions of these protected files. To see them: git diff -R', ...list].join('\n'));
  if (!(await confirm('Apply these protected files?', yes))) return false;
  await applyWaitingFiles(project, names, host);
  say('applied.');
  return true;
}
