import { cpSync, lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { mountsInHome } from '../../home/mount-points.js';
import { stat } from '../../host/files.js';
import { realPath } from '../../host/paths.js';
import { nearestAbove } from '../../model/arrange-mounts.js';
import { isWithin } from '../../model/paths.js';
import { INSIDE, type Mount, type Plan } from '../../model/plan.js';
import { insideFolder, maskFileName, scrubbedName } from '../../plan/inside-files.js';
import { attempt, SbxError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';

/** A path of the host in a container. Masks are binds too: a tmpfs means something else to each engine. */
export interface Bind {
  source: string;
  path: string;
  isWritable: boolean;
}

const byPathOf = (plan: Plan): Map<string, Mount> => new Map(plan.mounts.map((mount) => [mount.path, mount]));

/** Where the host keeps what a mount shows at a path below it. */
export const hostPathUnder = (above: Mount, path: string): string =>
  join(above.from ?? above.path, relative(above.path, path));

/** Turns a plan's mounts and pinned folders into binds, and makes the empty folders that masks show. */
export function bindsOf(plan: Plan): Bind[] {
  const [byPath, inside, inHome] = [byPathOf(plan), insideFolder(plan), new Set(mountsInHome(plan.mounts))];
  const maskOf = (mount: Mount): string => join(plan.runFolder, 'masks', String(plan.mounts.indexOf(mount)));

  const sourceOf = (mount: Mount): string | undefined => {
    const { path, from = path } = mount;
    if ('overlay' in mount && mount.overlay) {
      throw new SbxError(
        'unsupported',
        `${mount.source} needs an overlay on ${quoted(path)}, which containers lack. Use --backend bwrap.`,
      );
    }
    switch (mount.kind) {
      case 'read-only':
      case 'writable':
        if (path === '/') return undefined;
        if (mount.role !== 'agent' || process.platform === 'linux' || isWithin(path, plan.home.path)) {
          return from;
        }
        // An engine's virtual machine is not shown the system's folders, such as /Library.
        cpSync(from, maskOf(mount), { recursive: true, dereference: true });
        return maskOf(mount);
      case 'hidden-file':
        return join(inside, maskFileName(plan, mount));
      case 'scrubbed':
        return join(inside, scrubbedName(plan, mount));
      case 'hidden-folder':
        mkdirSync(maskOf(mount), { recursive: true });
        return maskOf(mount);
      case 'scratch':
        return undefined;
      case 'link':
        if (inHome.has(mount)) return undefined;
        if (dirname(from) === INSIDE) return join(inside, relative(INSIDE, from));
        throw new SbxError(
          'unsupported',
          `${mount.source}: a container cannot have the link ${quoted(path)}. Name the real path, under ${quoted(realPath(path))}.`,
        );
    }
  };
  const binds = plan.mounts.flatMap((mount): Bind[] => {
    const [source, above] = [sourceOf(mount), nearestAbove(mount.path, byPath)];
    if (source === undefined) return [];
    if (above?.kind === 'hidden-folder') {
      makePlace(join(maskOf(above), relative(above.path, mount.path)), source);
    }
    return [{ source, path: mount.path, isWritable: mount.kind === 'writable' }];
  });
  // A mount point cannot be renamed.
  const pins = plan.pinned.flatMap((path): Bind[] => {
    const above = nearestAbove(path, byPath);
    return above && !byPath.has(path) ? [{ source: hostPathUnder(above, path), path, isWritable: true }] : [];
  });
  return [...binds, ...pins];
}

function makePlace(place: string, source: string): void {
  const isFolder = stat(source)?.isDirectory();
  mkdirSync(isFolder ? place : dirname(place), { recursive: true });
  if (!isFolder) writeFileSync(place, '');
}

export const inodeOf = (path: string): string | undefined =>
  attempt(() => String(lstatSync(path, { bigint: true }).ino));

export const changedPathError = (path: string): SbxError =>
  new SbxError('setup-failed', `${quoted(path)} changed while the sandbox was being set up. Try again.`);
