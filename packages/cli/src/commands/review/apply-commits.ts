import { say } from '#core/internal/command.js';
import { hasFailure, type Host } from '#core/internal/model.js';
import { quoted, SbxError } from '#core/internal/text.js';
import { describeCommits, recoverCommits } from '#core/internal/workspaces.js';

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
