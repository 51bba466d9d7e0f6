import { isTerminal, print } from '#core/internal/command.js';
import { hostOnlyPath } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';

const NOT_RUN = [126, 127];

/** Shows text through the user's pager on a terminal, and prints it elsewhere. */
export async function page(text: string, project: string, { environment }: Host): Promise<void> {
  const pager = environment.PAGER ?? 'less';
  if (!isTerminal(1) || !pager) return print(text);
  const { execaSync } = await import('execa');
  const { exitCode } = execaSync('/bin/sh', ['-c', pager], {
    input: `${text}\n`,
    stdout: 'inherit',
    stderr: 'ignore',
    cwd: '/',
    reject: false,
    extendEnv: false,
    // As git does: quit if it fits, pass colours through, and leave the text on the screen.
    env: { LESS: 'FRX', ...environment, PATH: hostOnlyPath(environment, project) },
  });
  if (NOT_RUN.includes(exitCode ?? 0)) print(text);
}
