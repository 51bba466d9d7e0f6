import { findUserFiles } from '../home/copy-in.js';
import { loginsFolder } from '../home/logins.js';
import { makeMountPoints } from '../home/mount-points.js';
import { showNotices, type HomeNotices } from '../home/notices.js';
import { markOverriddenRoutes } from '../home/omit-routes.js';
import { syncHome } from '../home/sync-home.js';
import { lstat } from '../host/files.js';
import type { OpenLogin } from '../login/broker.js';
import type { PlannedRun } from '../plan/planned-run.js';
import { fillTemplate } from '../text/template.js';
import type { Keys } from './keys.js';

/** Readies the private home. Returns the run's logins, if it has any. */
export async function prepareHome(
  planned: PlannedRun,
  keys: Keys,
  notify: (message: string) => void,
): Promise<OpenLogin | undefined> {
  const { plan, request } = planned;
  const { preset, host, policy } = request;
  const writable = [plan.project, ...policy.writable.map(({ path }) => path)];
  const modelKey = keys.variables[policy.modelKey ?? ''] ?? '';
  const placeholders = Object.entries(keys.variables).map(
    ([name, value]) => [`placeholder_${name}`, value] as const,
  );
  const files = fillTemplate(plan.home.files, {
    ...Object.fromEntries(placeholders),
    keyTail: modelKey.slice(-20),
  });
  const notices: HomeNotices = { always: [], once: [] };
  const copies = preset ? findUserFiles(preset, host, writable, notices) : [];
  let content = { copies: markOverriddenRoutes(copies, policy.routes), files };
  if (request.setup) {
    content = (await import('./bring-setup.js')).bringSetup(planned, content, { keys, writable, notices });
  }
  await syncHome(plan, content.copies, content.files, notices);
  showNotices(notices, host, notify);
  makeMountPoints(plan);

  const usesLogin = policy.providers.some(({ mode }) => mode === 'login' || mode === 'signing-in');
  // A run with a key must not find a stored login's tokens in its home either.
  if (!preset || !(usesLogin || lstat(loginsFolder(preset.name, host)))) return undefined;
  return (await import('../login/open-logins.js')).openLogins(request, plan.home.storage, notify);
}
