import { closeSync, fstatSync, mkdirSync, openSync, readFileSync, readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { SbxError } from '../errors.js';
import { attempt, lstat } from '../host/files.js';
import { isWithinAny, realPath } from '../host/paths.js';
import { findSystemProgram } from '../host/programs.js';
import { INSIDE, isProtection, type Mount, type Plan } from '../plan/plan.js';
import { insideFolder, scrubbedName } from '../run/inside-files.js';
import { quoted } from '../text/printable.js';
import type { Namespaces } from './namespaces.js';

const O_PATH = 0o10000000;

/** The mount points in a process's namespace, or undefined once it has ended. */
function mountPoints(pid: number): Set<string> | undefined {
  const table = attempt(() => readFileSync(`/proc/${pid}/mountinfo`, 'utf8'));
  const unescape = (path = ''): string =>
    path.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 8)));
  return table ? new Set(table.split('\n').map((line) => unescape(line.split(' ', 5)[4]))) : undefined;
}

/**
 * Checks the finished sandbox before anything runs in it. Another sandbox on the same project could have swapped
 * a path for a link between the plan and the mount, and so brought in something of the host's.
 */
export function verifyMounts(plan: Plan, init: number): void {
  const present = mountPoints(init);
  const writable = plan.mounts.filter(({ kind }) => kind === 'writable').map(({ path }) => path);
  const exposed = plan.mounts.filter(
    ({ kind, path }) => kind !== 'link' && isWithinAny(dirname(path), writable),
  );
  const wrong = exposed.find(({ kind, path, from = path, overlay }) => {
    const showsHost = (kind === 'read-only' || kind === 'writable') && !overlay;
    return !present?.has(path) || (showsHost && !isSameFile(from, `/proc/${init}/root${path}`));
  });
  if (wrong) {
    throw new SbxError(
      'setup-failed',
      `${quoted(wrong.path)} changed while the sandbox was being set up. Try again.`,
    );
  }
}

function isSameFile(hostPath: string, insidePath: string): boolean {
  const descriptor = attempt(() => openSync(hostPath, O_PATH));
  if (descriptor === undefined) return false;
  const [outside, inside] = [fstatSync(descriptor), lstat(insidePath)];
  const hasNoLink = readlinkSync(`/proc/self/fd/${descriptor}`) === hostPath;
  closeSync(descriptor);
  return hasNoLink && outside.dev === inside?.dev && outside.ino === inside.ino;
}

/** Protections that are gone while their path exists. The kernel drops a mount when the host replaces its file. */
export function lapsedMounts(plan: Plan, init: number): Mount[] {
  const present = mountPoints(init);
  return plan.mounts.filter(
    (mount) =>
      isProtection(mount) && present?.has(mount.path) === false && lstat(`/proc/${init}/root${mount.path}`),
  );
}

export async function mountAgain(
  mount: Mount,
  plan: Plan,
  init: number,
  namespaces: Namespaces,
): Promise<void> {
  const { path } = mount;
  const now = lstat(`/proc/${init}/root${path}`);
  if (now?.isSymbolicLink() || realPath(dirname(path)) !== dirname(path)) {
    throw new Error('it is now behind a link');
  }
  const empty = now?.isDirectory() ? 'empty-folder' : 'empty';
  if (now?.isDirectory()) mkdirSync(join(insideFolder(plan), empty), { recursive: true });
  const source =
    mount.kind === 'read-only'
      ? path
      : join(INSIDE, mount.kind === 'scrubbed' ? scrubbedName(plan, mount) : empty);
  // This runs the sandbox's view of mount, which is the host's own, read-only.
  const program = realPath(findSystemProgram('mount') ?? '/bin/mount');
  await namespaces.run(
    [
      program,
      '--no-mtab',
      '--internal-only',
      '--no-canonicalize',
      '--rbind',
      '-o',
      'ro,nosuid,nodev',
      source,
      path,
    ],
    init,
  );
}
