import { once } from 'node:events';
import { copyFileSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { assertRan, write } from './machine.js';

const MOUNT_DISK = `truncate -s 2G image; mkntfs -FfQq image
  lowntfs-3g -o ignore_case,allow_other,uid=1000,gid=1000 image disk; mkdir disk/users`;
const MOUNT_SHARE =
  'mergerfs -o allow_other,use_ino,inodecalc=path-hash,minfreespace=0,cache.attr=0,cache.entry=0 "$PWD/disk" share';

/**
 * Makes a bed with Docker like a Mac, for the users that are made from now on. Their sbx takes the system for macOS.
 * Docker is given their homes through mergerfs, which has other inode numbers and hides any folding of case from the
 * kernel, as a virtual machine's share does. `DROP` names a bind that the engine leaves out.
 */
export async function makeLikeMac(bed, { ignoresCase }) {
  const [disk, share, preload] = ['disk', 'share', 'as-macos.cjs'].map((name) => join(bed.root, name));
  bed.homes = join(disk, 'users');
  copyFileSync(join(import.meta.dirname, 'as-macos.cjs'), preload);
  write(join(bed.root, 'bin'), {
    sbx: `#!/bin/sh\nexec node --require '${preload}' '${bed.sbxBin}' "$@"\n`,
    docker: `#!/bin/bash
      for word; do
        [[ $DROP && $word == *"target=$DROP"\\"* ]] || words+=("\${word/source=${disk.replaceAll('/', '\\/')}/source=${share}}")
      done
      exec /usr/bin/docker "\${words[@]}"\n`,
  });
  for (const folder of [share, ignoresCase ? disk : bed.homes]) mkdirSync(folder, { recursive: true });
  // The mounts and their servers end with the bed.
  const mount = ignoresCase ? `${MOUNT_DISK}\n${MOUNT_SHARE}` : MOUNT_SHARE;
  assertRan(await bed.run(['sh', '-ec', mount], { root: true, cwd: bed.root }));
  if (!ignoresCase) return;
  // Only the bed has the disk mounted. The test process finds this link at the same path.
  const member = bed.spawn(['sh', '-c', 'echo ready; exec cat'], { root: true, stdio: 'pipe' });
  await once(member.stdout, 'data');
  symlinkSync(`/proc/${member.pid}/root${bed.homes}`, bed.homes);
}
