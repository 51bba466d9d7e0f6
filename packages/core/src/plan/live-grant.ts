import { CaseProbe } from '../host/letter-case.js';
import { realPath } from '../host/paths.js';
import { searchPath } from '../host/programs.js';
import { arrangeMounts, nearestAbove, pinnedFolders } from '../model/arrange-mounts.js';
import { isWithin } from '../model/paths.js';
import { writableFolders, type Mount, type Plan } from '../model/plan.js';
import type { PathGrant } from '../model/policy.js';
import type { AddedMount } from '../model/sandbox.js';
import type { RunRequest } from '../policy/request.js';
import { findOutsideMasks } from '../project/protect.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { grantedMounts, ownFolderMasks } from './grants.js';
import { findBypasses } from './letter-case.js';

export type GrantKind = 'read-only' | 'writable';

/**
 * Plans one more path for a running sandbox, whose mounts and project are those of `now`. Returns all mounts as they
 * will be, and what to add, which is nothing if the sandbox has the path already.
 */
export async function planLiveGrant(
  grant: PathGrant,
  kind: GrantKind,
  now: Plan,
  request: RunRequest,
): Promise<{ mounts: Mount[]; added?: AddedMount }> {
  const { host } = request;
  const policy = { ...now.policy, readOnly: [], writable: [], [LISTS[kind]]: [grant] };
  const granted = grantedMounts({ ...request, policy }, writableFolders(now));
  const mount = granted.at(-1) as Mount;
  const refuse = (problem: string): never => {
    throw new SbxError('bad-input', `${quoted(grant.path)} ${problem}`);
  };
  const restart = `Start the sandbox again with ${kind === 'writable' ? '--rw' : '--ro'}`;

  const masks = [
    ...(await findOutsideMasks(now.policy, request.project, host)),
    ...ownFolderMasks([mount], host),
  ];
  const byPath = new Map(now.mounts.map((each) => [each.path, each]));
  const above = byPath.get(mount.path) ?? nearestAbove(mount.path, byPath);
  const mask = above?.role === 'secret' ? above : masks.find(({ path }) => isWithin(mount.path, path));
  if (mask) refuse(`is hidden (${mask.source}: ${mask.reason}), and stays so while the sandbox runs.`);
  const isInProject = mount.path !== now.project && isWithin(mount.path, now.project);
  const protections = now.mounts.filter(
    ({ role, path }) => role === 'host-run' && isWithin(path, mount.path),
  );
  // Review and commits are set up around what was protected at the start.
  const canOpen = isInProject && !now.review && !now.commit && now.project === request.project;
  if (kind === 'writable' && isInProject && protections.length > 0) {
    const mounts = now.mounts.filter((each) => !protections.includes(each));
    const isEntangled = (each: Mount): boolean =>
      each.from !== undefined || mounts.some(({ path }) => isWithin(path, each.path));
    const around = nearestAbove(mount.path, byPath);
    if (!canOpen || around?.kind !== 'writable' || protections.some(isEntangled)) {
      refuse(`has a protection that cannot be taken off while the sandbox runs. ${restart}.`);
    }
    return { mounts, added: { mount, links: [], masks: [], pinned: [], lifted: protections } };
  }
  if (above?.kind === kind && !above.replacesHost && (!above.from || above.role === 'project')) {
    return { mounts: now.mounts };
  }
  // A process that is already in a folder stays under whatever is mounted over it.
  const opensProtected = canOpen && above?.role === 'host-run' && above.kind === 'read-only' && !above.from;
  if (above && !opensProtected && !canCover(above, mount)) {
    refuse(`is in ${quoted(above.path)}, whose rules cannot change while the sandbox runs. ${restart}.`);
  }
  const within = masks.filter(({ path }) => isWithin(path, mount.path));
  const mounts = arrangeMounts([...now.mounts, ...granted, ...within]);
  const isBelow = ({ path }: Mount): boolean => path !== mount.path && isWithin(path, mount.path);
  const covered = [{ ...mount, path: now.project }, ...now.mounts.filter((each) => each.kind !== 'link')]
    .filter(isBelow)
    .find((each) => each.role !== 'grant' || each.path === now.project || each.kind !== kind);
  if (covered) {
    refuse(
      `holds ${quoted(covered.path)}, which is in use inside. ${restart}, or name a folder beside that.`,
    );
  }
  const programs = [process.execPath, ...searchPath(host.environment)].map(realPath);
  if (kind === 'writable' && programs.some((path) => isWithin(path, mount.path))) {
    refuse(`holds programs that this run of sbx may start on the host. ${restart}.`);
  }
  const fresh = mounts.filter((each) => !now.mounts.includes(each));
  if (findBypasses(fresh, new CaseProbe()).length > 0) {
    refuse(`ignores case, so a file in it cannot be hidden. Name only the files that are needed.`);
  }
  return {
    mounts,
    added: {
      mount,
      links: fresh.filter((each) => each.kind === 'link'),
      masks: fresh.filter(({ role }) => role === 'secret'),
      pinned: pinnedFolders(fresh),
      lifted: [],
    },
  };
}

const LISTS = { 'read-only': 'readOnly', writable: 'writable' } as const;

/** The private home and scratch folders hold nothing of the host's, and a read-only grant may be widened. */
function canCover(above: Mount, mount: Mount): boolean {
  if (above.role === 'home' || above.kind === 'scratch') return true;
  return above.role === 'grant' && above.kind === 'read-only' && mount.kind === 'writable';
}
