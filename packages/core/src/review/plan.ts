import { join, relative } from 'node:path';
import { findBubblewrap } from '../bwrap/program.js';
import { errnoOf } from '../errors.js';
import { stat } from '../host/files.js';
import type { Host } from '../host/host.js';
import { isWithin } from '../host/paths.js';
import type { Mount, Plan } from '../plan/plan.js';
import { imageOf } from '../run/backends.js';
import { reviewFolderOf } from '../run/places.js';
import { inLayer, treeOf, type OpenRun } from './record.js';

/** Whether writes to a mount belong to the project's files. */
export const isReviewed = ({ kind, role, path }: Mount, project: string): boolean =>
  kind === 'writable' && (role === 'project' || role === 'grant') && isWithin(path, project);

/** Sends the project's writes to this run's layer. */
export function planReview(plan: Plan, host: Host, method = likelyMethod(plan, host)): Plan {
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

/** Chooses a method without mounting anything. A launch falls back to the copy if the kernel refuses the overlay. */
function likelyMethod(plan: Plan, host: Host): OpenRun['method'] {
  const { project, mounts } = plan;
  // An overlay would pass another spelling of a hidden name on to the share below it.
  if (imageOf(plan) || plan.ignoresCase) return 'copy';
  const isOnePiece = mounts.every((mount) => !isReviewed(mount, project) || mount.path === project);
  // An overlay cannot change a file whose owner or group has no number in the user namespace.
  const { uid, gid } = stat(project) ?? {};
  const isOwn = uid === host.user.uid && gid === host.user.gid;
  return isOnePiece && isOwn && hasOverlayOption(project, host) ? 'overlay' : 'copy';
}

function hasOverlayOption(project: string, host: Host): boolean {
  try {
    return findBubblewrap(host, [project]).supports('--overlay');
  } catch (error) {
    if (errnoOf(error) === 'bad-input') throw error;
    // The back end says that bubblewrap is missing. A dry run does without it.
    return false;
  }
}
