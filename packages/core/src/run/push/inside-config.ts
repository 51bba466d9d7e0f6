import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inlineFile } from '../../host/inline.js';
import { INSIDE, type Plan } from '../../model/plan.js';
import type { Repository } from '../../model/repository.js';
import { insideFolder } from '../../plan/inside-files.js';
import { formatGitFolderCondition, quoteGitValue } from '../../project/git-config.js';
import type { Remote } from './remotes.js';

const HELPER = inlineFile('./remote-helper.sh', import.meta.url);

/**
 * Sends these remotes through a remote helper, in this repository and its worktrees only. Their URLs stay as they
 * are, since tools such as gh read them.
 */
export function writeInsideConfig(
  plan: Plan,
  { commonFolder }: Repository,
  remotes: Remote[],
  port: number,
): void {
  const folder = insideFolder(plan);
  const sections = remotes.map(
    ({ name, spelling }, index) =>
      `[remote ${quoteGitValue(name)}]\n\tvcs = sbx\n` +
      `[sbx ${quoteGitValue(name)}]\n\turl = ${quoteGitValue(spelling.url)}\n\tpushurl = ${quoteGitValue(spelling.pushurl)}\n` +
      `\trelay = http://127.0.0.1:${port}/${index}\n`,
  );
  const shared = `[protocol]\n\tversion = 2\n[alias]\n\tremote-sbx = !sh ${INSIDE}/git-remote-sbx\n`;
  writeFileSync(join(folder, 'git-remote-sbx'), HELPER);
  writeFileSync(join(folder, 'gitconfig-push'), shared + sections.join(''));
  for (const glob of [undefined, 'worktrees/*']) {
    const include = `${formatGitFolderCondition(commonFolder, glob)}\n\tpath = ${INSIDE}/gitconfig-push\n`;
    appendFileSync(join(folder, 'gitconfig'), include);
  }
}
