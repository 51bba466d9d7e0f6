import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Host } from '../model/host.js';
import { ancestors, isWithin, isWithinAny } from '../model/paths.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { lstat, stat } from './files.js';
import { realPath } from './paths.js';

const SYSTEM_ROOTS = ['/usr', '/usr/local', '/etc', '/var', '/run', '/boot', '/nix'];
/** On macOS, /etc and /var are links into /private. */
const MACOS_ROOTS = [
  '/private',
  '/private/etc',
  '/private/var',
  '/Library',
  '/Applications',
  '/Volumes',
  '/opt/homebrew',
];
const SYSTEM_TREES = [
  '/proc',
  '/sys',
  '/usr/bin',
  '/usr/sbin',
  '/usr/lib',
  '/bin',
  '/sbin',
  '/lib',
  '/run/sbx',
  // On macOS, /System/Volumes/Data shows the whole disk again.
  '/System',
];

/** The one writable folder: the one asked for, else the enclosing git work tree, else the current folder. */
export function findProject(host: Host, asked?: string): string {
  if (asked !== undefined && !stat(asked)?.isDirectory()) {
    throw new SbxError('bad-input', `--project: ${quoted(asked)} is not a folder. Name one that exists.`);
  }
  return asked === undefined ? (enclosingWorkTree(host) ?? host.cwd) : realPath(asked);
}

function enclosingWorkTree({ cwd, home, user }: Host): string | undefined {
  return [cwd, ...ancestors(cwd)]
    .filter((folder) => !isWithin(home, folder))
    .find((folder) => {
      const entry = lstat(join(folder, '.git'));
      // Anyone can leave a .git in a shared folder such as /tmp.
      const isOurs = entry?.uid === user.uid || entry?.uid === stat(cwd)?.uid;
      return isOurs && (!entry?.isDirectory() || lstat(join(folder, '.git/HEAD')));
    });
}

/** Why a path is too much to give to a sandbox, if it is. */
export function whyTooBroad(path: string, host: Host): string | undefined {
  if (path === '/') return 'is the whole disk';
  if (isWithin(host.home, path)) return path === host.home ? 'is your home' : 'holds your home';
  if ([...SYSTEM_ROOTS, ...MACOS_ROOTS, '/dev'].includes(path) || isWithinAny(path, SYSTEM_TREES)) {
    return 'is a system folder';
  }
  return isWithinAny(path, Object.values(host.folders)) ? "is sbx's own" : undefined;
}

export function refuseBroadProject(project: string, host: Host): void {
  const why = whyTooBroad(project, host);
  if (!why) return;
  const advice = 'Change to a project folder, or name one with --project.';
  throw new SbxError('bad-input', `${quoted(project)} ${why}, so it cannot be the project. ${advice}`);
}

/** The project around the current folder, if it could be one. No program is taken from there, whatever runs. */
export function writableHere(host: Host): string[] {
  const project = findProject(host);
  return whyTooBroad(project, host) ? [] : [project];
}

/** A project for a run that needs none. The caller removes it. */
export const makeEmptyProject = (): string => realPath(mkdtempSync(join(tmpdir(), 'sbx-empty-')));
