import { spawnSync } from 'node:child_process';
import { isTerminal, print } from '#core/internal/command.js';
import { hostOnlyPath } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';

const NOT_RUN = [126, 127];

/** Shows text through the user's pager on a terminal, and prints it elsewhere. */
export function page(text: string, project: string, { environment }: Host): void {
  const pager = environment.PAGER ?? 'less';
  if (!isTerminal(1) || !pager) return print(text);
  const { status } = spawnSync('/bin/sh', ['-c', pager], {
    input: `${text}\n`,
    stdio: ['pipe', 'inherit', 'ignore'],
    cwd: '/',
    // As git does: quit if it fits, pass colours through, and leave the text on the screen.
    env: { LESS: 'FRX', ...environment, PATH: hostOnlyPath(environment, project) },
  });
  if (NOT_RUN.includes(status ?? 0)) print(text);
}
