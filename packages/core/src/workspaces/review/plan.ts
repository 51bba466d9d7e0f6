import { join, relative } from 'node:path';
import { stat } from '../../host/files.js';
import type { Host } from '../../model/host.js';
import { isWithin } from '../../model/paths.js';
import type { Mount, Plan } from '../../model/plan.js';
import type { Backend } from '../../plan/backend.js';
import { reviewFolderOf } from '../../state/places.js';
import { overlayWorks } from './overlay-trial.js';
import { inLayer, treeOf, type OpenRun } from './record.js';

/** Whether writes to a mount belong to the project's files. */
export const isReviewed = ({ kind, role, path }: Mount, project: string): boolean =>
  kind === 'writable' && (role === 'project' || role === 'grant') && isWithin(path, project);

/** Sends the project's writes to this run's layer. */
export function planReview(plan: Plan, host: Host, method: OpenRun['method']): Plan {
  const place = { folder: reviewFolderOf(plan.project, host), layer: plan.id };
  const redirect = (mount: Mount): Mount => ({
    ...mount,
    reason: `changes are held for review (${method})`,
    ...(method === 'overlay'
      ? { overlay: { upper: treeOf(place), work: inLayer(place, 'work') } }
      : { overlay: undefined, from: join(treeOf(place), relative(plan.project, mount.path)) }),
  });
  const mounts = plan.mounts.map((mount) => (isReviewed(mount, plan.project) ? redirect(mount) : mount));
  return { ...plan, mounts, review: method };
}

/** An overlay where the back end, the project and the kernel all allow one. */
export async function chooseMethod(plan: Plan, backend: Backend, host: Host): Promise<OpenRun['method']> {
  const { project, mounts } = plan;
  // An overlay would pass another spelling of a hidden name on to the share below it.
  if (plan.ignoresCase) return 'copy';
  const isOnePiece = mounts.every((mount) => !isReviewed(mount, project) || mount.path === project);
  // An overlay cannot change a file whose owner or group has no number in the user namespace.
  const { uid, gid } = stat(project) ?? {};
  const isOwn = uid === host.user.uid && gid === host.user.gid;
  if (!isOnePiece || !isOwn || !backend.canMountOverlay(host, project)) return 'copy';
  return (await overlayWorks(project, plan.runFolder, host)) ? 'overlay' : 'copy';
}
