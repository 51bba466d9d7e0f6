import { findUserFiles } from '../home/copy-in.js';
import { makeMountPoints } from '../home/mount-points.js';
import { showNotices, type HomeNotices } from '../home/notices.js';
import { markOverriddenRoutes } from '../home/omit-routes.js';
import { syncHome } from '../home/sync-home.js';
import type { PlannedRun } from '../plan/planned-run.js';
import { messageOf } from '../text/errors.js';
import { fillTemplate } from '../text/template.js';
import type { Keys } from './keys.js';

/** Readies the private home. Returns a function that brings its logins into step with other projects'. */
export async function prepareHome(
  planned: PlannedRun,
  keys: Keys,
  notify: (message: string) => void,
): Promise<() => void> {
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

  const providers = policy.providers.filter(({ mode }) => mode === 'login' || mode === 'signing-in');
  if (!preset || providers.length === 0) return () => {};
  const { syncLogin } = await import('../home/sync-login.js');
  let hasFailed = false;
  const syncLogins = (): void => {
    try {
      for (const { name } of providers) syncLogin(preset, name, plan.home.storage, host);
    } catch (error) {
      if (!hasFailed) notify(`the login could not be shared with other projects: ${messageOf(error)}`);
      hasFailed = true;
    }
  };
  syncLogins();
  return syncLogins;
}
