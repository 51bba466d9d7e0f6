import { join } from 'node:path';
import { mountsInHome } from '../../home/mount-points.js';
import type { Bubblewrap } from '../../host/bubblewrap.js';
import { nearestAbove } from '../../model/arrange-mounts.js';
import type { Host } from '../../model/host.js';
import type { Mount, Plan } from '../../model/plan.js';
import { MAX_SINGLE_PROTECTIONS, refuseTooManyProtections } from '../../model/protection-limits.js';
import { maskFileName, scrubbedName } from '../../plan/inside-files.js';
import { SbxError } from '../../text/errors.js';

// bubblewrap's own limit is 9,000, and the command needs some.
const MAX_ARGUMENTS = 8500;
const SHARED_MEMORY_BYTES = 2 * 2 ** 30;

export function isolationArguments(bubblewrap: Bubblewrap, host: Host, nested: boolean): string[] {
  return [
    ...['user', 'ipc', 'pid', 'uts', 'cgroup-try'].map((namespace) => `--unshare-${namespace}`),
    // The system call filter refuses new user namespaces too, which is all that bubblewrap 0.6 gets.
    ...(!nested && bubblewrap.supports('--disable-userns') ? ['--disable-userns'] : []),
    ...['--uid', String(host.user.uid), '--gid', String(host.user.gid), '--cap-drop', 'ALL'],
    ...['--hostname', 'sbx', '--die-with-parent'],
  ];
}

/**
 * The file system of a plan, built up from an empty root. With `late`, those mounts and the pins are left out.
 * The `copied` files are read from these descriptors of bubblewrap's.
 */
export function mountArguments(
  plan: Plan,
  bubblewrap: Bubblewrap,
  copied: Map<Mount, number>,
  late?: Set<Mount>,
): string[] {
  const mounts = plan.mounts.filter((mount) => !late?.has(mount));
  refuseTooManyProtections(mounts, MAX_SINGLE_PROTECTIONS);
  const tmpfs = (path: string, bytes?: number): string[] => [
    ...(bytes && bubblewrap.supports('--size') ? ['--size', String(bytes)] : []),
    ...(bytes && path !== '/run' && bubblewrap.supports('--perms') ? ['--perms', '1777'] : []),
    ...['--tmpfs', path],
  ];
  const inside = join(plan.runFolder, 'inside');
  const inHome = new Set(mountsInHome(plan.mounts));
  const byPath = new Map(plan.mounts.map((mount) => [mount.path, mount]));
  const pinsUnder = (mount: Mount): string[] =>
    late ? [] : plan.pinned.filter((folder) => nearestAbove(folder, byPath) === mount);

  const argumentsOf = (mount: Mount): string[] => {
    const { path, from = path } = mount;
    switch (mount.kind) {
      case 'read-only':
        if (copied.has(mount)) return ['--perms', '0644', '--file', String(copied.get(mount)), path];
        return ['--ro-bind', from, path];
      case 'writable':
        // An overlay needs no pins: it refuses to rename a folder that the host's tree has.
        if (mount.overlay) {
          return ['--overlay-src', from, '--overlay', mount.overlay.upper, mount.overlay.work, path];
        }
        return pinned(['--bind', from, path], pinsUnder(mount));
      case 'hidden-file':
        return ['--ro-bind', join(inside, maskFileName(plan, mount)), path];
      case 'scrubbed':
        return ['--ro-bind', join(inside, scrubbedName(plan, mount)), path];
      case 'hidden-folder':
      case 'scratch':
        return tmpfs(path, mount.bytes);
      case 'link':
        return inHome.has(mount) ? [] : ['--symlink', from, path];
    }
  };
  const hiddenFolders = mounts.filter(({ kind }) => kind === 'hidden-folder').map(({ path }) => path);
  const all = [
    ...['--proc', '/proc', '--dev', '/dev', ...tmpfs('/dev/shm', SHARED_MEMORY_BYTES)],
    ...mounts.flatMap(argumentsOf),
    ...[...hiddenFolders, '/dev'].flatMap((path) => ['--remount-ro', path]),
  ];
  if (all.length <= MAX_ARGUMENTS) return all;
  const advice = 'Hide whole folders with --hide, or start in a smaller project.';
  throw new SbxError(
    'setup-failed',
    `${plan.mounts.length} mounts and ${plan.pinned.length} pinned folders are more than bubblewrap takes. ${advice}`,
  );
}

/**
 * A folder that is a mount point anywhere in the namespace cannot be renamed. So the pins go on a first copy of
 * the tree, which a second one covers: files still move and link across them, as they could not across a mount.
 */
const pinned = (mount: string[], folders: string[]): string[] =>
  folders.length === 0 ? mount : [...mount, ...folders.flatMap((folder) => ['--tmpfs', folder]), ...mount];
