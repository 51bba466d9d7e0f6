import { join } from 'node:path';
import { BROWSER_PACKAGES } from '../catalog/project-signs.js';
import { showNotices } from '../home/notices.js';
import { lstat } from '../host/files.js';
import type { Host } from '../model/host.js';
import type { Plan } from '../model/plan.js';
import { findProjectTools } from '../software/project-tools.js';
import { printable } from '../text/printable.js';

/** After a failure, once for a project: what its tools have outside and lacked inside. sbx cannot see the cause. */
export async function showFailureHints(
  { project, policy }: Plan,
  host: Host,
  notify: (message: string) => void,
): Promise<void> {
  // A tool's broken settings are no reason to lose the run's result.
  const tools = await findProjectTools(project, host).catch(() => []);
  const caches = tools
    .filter(({ cache, folders }) => folders.length > 0 && !policy.caches.some(({ name }) => name === cache))
    .map(({ cache }) => `--cache ${cache}`);
  const usesBrowser = BROWSER_PACKAGES.some((name) => lstat(join(project, 'node_modules', name)));
  const hints = [
    caches.length > 0 && `If it lacked packages that you have fetched: ${caches.join(' ')}`,
    usesBrowser && !policy.nested && 'If a browser could not start its own sandbox: --nested',
  ].filter(Boolean);
  if (hints.length === 0) return;
  showNotices(
    { always: [], once: [[`the run in ${printable(project)} failed.`, ...hints].join('\n')] },
    host,
    notify,
  );
}
