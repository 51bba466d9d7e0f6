import { foldCase, type CaseProbe } from '../host/letter-case.js';
import { nearestAbove } from '../model/arrange-mounts.js';
import { ancestors, isWithin } from '../model/paths.js';
import { isProtection, type Mount } from '../model/plan.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';

// A mount covers one spelling of a path. On a share that ignores case, `.ENV` would reach what a mask on `.env` hides.

/** A protected path that another spelling would reach through the mount above it. */
export interface Bypass {
  protection: Mount;
  through: Mount;
  /** The folder that ignores case. */
  folder: string;
}

const isUsersPath = ({ role, kind, from }: Mount): boolean =>
  ['project', 'grant', 'git', 'host-run', 'secret'].includes(role) && kind !== 'link' && from === undefined;

const showsHost = ({ kind, from, role }: Mount): boolean =>
  from === undefined && role !== 'system' && (kind === 'read-only' || kind === 'writable');

/** Spells each mount as its folder lists it. A copy has that spelling, and a mask with another would miss. */
export function respellMounts(mounts: Mount[], project: string, probe: CaseProbe): Mount[] {
  const grants = mounts.filter((mount) => isUsersPath(mount) && showsHost(mount)).map(({ path }) => path);
  const tops = [project, ...grants.filter((path) => !isWithin(path, project)).sort()];
  const respelled = mounts.map((mount) => {
    const top = isUsersPath(mount) && tops.find((folder) => isWithin(mount.path, folder));
    return top ? { ...mount, path: probe.listedSpelling(top, mount.path) } : mount;
  });
  refuseTwoSpellings(respelled.filter(isUsersPath), probe);
  return respelled;
}

function refuseTwoSpellings(mounts: Mount[], probe: CaseProbe): void {
  const paths = mounts.map(({ path }) => ({ path, folded: foldCase(path) }));
  const spellings = new Map<string, string[]>();
  for (const { path, folded } of paths) spellings.set(folded, [...(spellings.get(folded) ?? []), path]);
  for (const { path, folded } of paths) {
    const alike = [folded, ...ancestors(folded)].flatMap((step) => spellings.get(step) ?? []);
    const twin = alike.find(
      (other) =>
        !isWithin(path, other) && isWithin(probe.listedSpelling('/', path), probe.listedSpelling('/', other)),
    );
    if (twin) {
      throw new SbxError(
        'bad-input',
        `${quoted(twin)} and ${quoted(path)} spell one folder in two ways, and a protection covers only one. Spell them alike.`,
      );
    }
  }
}

/** Each protection that a folder which ignores case would defeat. The project counts as one, for a grant above it. */
export function findBypasses(mounts: Mount[], probe: CaseProbe): Bypass[] {
  const byPath = new Map(mounts.map((mount) => [mount.path, mount]));
  return mounts
    .filter((mount) => isProtection(mount) || mount.role === 'project')
    .flatMap((protection) => {
      const bypasses: Bypass[] = [];
      let below = protection.path;
      for (let above = nearestAbove(below, byPath); above; above = nearestAbove(below, byPath)) {
        const matters = showsHost(above) && (above.kind === 'writable' || hidesContent(protection));
        const folder = matters && probe.firstIgnoringCase(above.path, below);
        if (folder) bypasses.push({ protection, through: above, folder });
        below = above.path;
      }
      return bypasses;
    });
}

const hidesContent = ({ kind }: Mount): boolean =>
  kind === 'hidden-file' || kind === 'hidden-folder' || kind === 'scrubbed';

/** The folder of the project that makes it unsafe to write the project directly, if there is one. */
export function folderIgnoringCase(
  project: string,
  mounts: Mount[],
  bypasses: Bypass[],
  probe: CaseProbe,
): string | undefined {
  const isWritten = mounts.some(({ kind, path }) => kind === 'writable' && isWithin(path, project));
  if (isWritten && probe.ignoresCase(project)) return project;
  return bypasses.find(({ through }) => through.kind === 'writable' && isWithin(through.path, project))
    ?.folder;
}
