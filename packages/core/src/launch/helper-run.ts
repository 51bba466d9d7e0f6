import type { Host } from '../model/host.js';
import type { Progress } from '../model/sandbox.js';
import { execute } from '../run/execute.js';
import type { Settings } from '../settings/settings.js';
import { SbxError } from '../text/errors.js';
import { printable } from '../text/printable.js';
import { openBackends } from './backends.js';
import { planRun } from './plan-run.js';
import { decidePolicy } from './request.js';

/** Runs a command for sbx itself, in a sandbox whose project is `folder` and which no config file loosens. */
export async function runHelper(
  what: string,
  command: string[],
  folder: string,
  settings: Settings,
  host: Host,
  progress?: Progress,
): Promise<string> {
  const backends = openBackends(progress);
  try {
    const configuration = { project: folder, layers: [{ settings }], warnings: [] };
    const request = await decidePolicy({ command, args: [], isHelper: true }, configuration, {
      ...host,
      cwd: folder,
    });
    const { planned, backend, workspace } = await planRun(request, backends);
    const {
      status,
      stdout = '',
      stderr = '',
      refusals,
    } = await execute(planned, backend, workspace, { captureOutput: true });
    if (status === 0) return stdout;
    const said =
      refusals.map(({ target, why }) => `${target}: ${why}`)[0] ??
      stderr.trim().split('\n').slice(-3).join(' ');
    throw new SbxError(
      'setup-failed',
      `${what} failed with status ${status}. ${printable(said).slice(0, 500)}`,
    );
  } finally {
    backends.close();
  }
}
