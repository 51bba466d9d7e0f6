import { say } from '#core/command/output.js';
import { hasFailure } from '#core/commit/record.js';
import { describeCommits } from '#core/commit/report.js';
import { recoverCommits } from '#core/commit/run.js';
import { SbxError } from '#core/errors.js';
import type { Host } from '#core/host/host.js';
import { quoted } from '#core/text/printable.js';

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
