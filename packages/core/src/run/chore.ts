import { SbxError } from '../errors.js';
import type { Host } from '../host/host.js';
import { buildPlan } from '../plan/build.js';
import { decide } from '../plan/request.js';
import type { Settings } from '../settings/settings.js';
import { printable } from '../text/printable.js';
import { imageOf, openBackend } from './backends.js';
import { execute } from './execute.js';
import type { Progress } from './sandbox.js';

/** Runs a command for sbx itself, in a sandbox whose project is `folder` and which no config file loosens. */
export async function runChore(
  what: string,
  command: string[],
  folder: string,
  settings: Settings,
  host: Host,
  progress?: Progress,
): Promise<string> {
  const backend = openBackend(progress);
  try {
    const configuration = { project: folder, layers: [{ settings }], warnings: [] };
    const request = await decide({ command, args: [], isChore: true }, configuration, {
      ...host,
      cwd: folder,
    });
    const prepared = await buildPlan(request);
    // An image has a Node of its own.
    if (imageOf(prepared.plan) && command[0] === process.execPath) prepared.plan.command[0] = 'node';
    const { status, stdout = '', stderr = '', refusals } = await execute(prepared, backend, {}, true);
    if (status === 0) return stdout;
    const said =
      refusals.map(({ target, why }) => `${target}: ${why}`)[0] ??
      stderr.trim().split('\n').slice(-3).join(' ');
    throw new SbxError(
      'setup-failed',
      `${what} failed with status ${status}. ${printable(said).slice(0, 500)}`,
    );
  } finally {
    backend.close();
  }
}
