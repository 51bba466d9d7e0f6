import { messageOf } from '../errors.js';
import { userFiles } from '../home/copy-in.js';
import { furnishHome } from '../home/furnish.js';
import { syncLogin } from '../home/logins.js';
import { makeMountPoints } from '../home/mount-points.js';
import type { Prepared } from '../plan/build.js';
import { fill } from '../preset/template.js';
import type { Keys } from './keys.js';

/** Readies the private home. Returns a function that brings its logins into step with other projects'. */
export function prepareHome(
  { plan, request }: Prepared,
  keys: Keys,
  notify: (message: string) => void,
): () => void {
  const { preset, host, policy } = request;
  const writable = [plan.project, ...policy.writable.map(({ path }) => path)];
  const [firstKey = ''] = Object.values(keys.variables);
  const files = fill(plan.home.files, { keyTail: firstKey.slice(-20) });
  furnishHome(plan, preset ? userFiles(preset, host, writable) : [], files);
  makeMountPoints(plan);

  const providers = policy.providers.filter(({ mode }) => mode === 'login' || mode === 'signing-in');
  let hasFailed = false;
  const syncLogins = (): void => {
    try {
      for (const { name } of providers) if (preset) syncLogin(preset, name, plan.home.storage, host);
    } catch (error) {
      if (!hasFailed) notify(`the login could not be shared with other projects: ${messageOf(error)}`);
      hasFailed = true;
    }
  };
  syncLogins();
  return syncLogins;
}
