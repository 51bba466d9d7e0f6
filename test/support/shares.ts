import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { needs } from './tools.js';

/** ntfs-3g calls setgroups(), which a user namespace forbids. CI runs as root. */
export const needsShares = () =>
  process.getuid?.() === 0 || process.env.CI === 'true'
    ? needs('mkntfs', 'lowntfs-3g', 'bindfs')
    : { skip: 'missing root, which lowntfs-3g needs' };

/**
 * Mounts a disk that ignores case, in the lab's own mount namespace. `shareAt` shows a new folder of it at a path,
 * through bindfs, which hides the folding from the kernel as a virtual machine's shared folder does. Without that
 * layer a mount on `.git` would cover `.GIT` too.
 */
export async function openShares(lab) {
  const base = mkdtempSync(join(lab.root, 'shares-'));
  const member = lab.spawn(['sh', '-c', 'echo ready; exec cat'], { stdio: 'pipe' });
  await once(member.stdout, 'data');
  const inLab = [`--target=${member.pid}`, '--mount', '--net'];
  const asRoot = (script, ...words) =>
    execFileSync('nsenter', [...inLab, 'sh', '-ec', `cd "$0"; ${script}`, base, ...words], {
      env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' },
      stdio: 'pipe',
    });
  const mounted = [join(base, 'disk')];
  asRoot('mkdir disk; truncate -s 64M image; mkntfs -FfQq image; lowntfs-3g -o ignore_case image disk');
  return {
    shareAt(path) {
      mkdirSync(path, { recursive: true });
      asRoot('mkdir "disk/$1"; bindfs "$PWD/disk/$1" "$2"', String(mounted.length), path);
      mounted.push(path);
      return path;
    },
    close() {
      asRoot('umount --no-mtab --lazy "$@"', ...mounted.toReversed());
      member.stdin.end();
    },
  };
}
