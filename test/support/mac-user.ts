import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { backendFlags, newUser } from '../containers/users.js';
import { assertRan, write } from './machine.js';

/**
 * A user of the bed whose whole home ignores case, and whose sbx takes the system for macOS. Docker is given the home
 * through mergerfs, which has other inode numbers and hides the folding from the kernel, as a virtual machine's share
 * does. `DROP` names a bind that the engine leaves out.
 */
export async function newMacUser(bed) {
  const bin = join(bed.root, 'mac-bin');
  const user = newUser(bed, backendFlags(bed, 'docker'), {}, { PATH: `${bin}:${bed.env.PATH}` });
  const preload = join(bed.root, 'as-macos.cjs');
  copyFileSync(join(import.meta.dirname, 'as-macos.cjs'), preload);
  write(bin, {
    sbx: `#!/bin/sh\nexec node --require '${preload}' '${bed.sbxBin}' "$@"\n`,
    docker: `#!/bin/bash
      for word; do
        [[ $DROP && $word == *"target=$DROP"\\"* ]] || words+=("\${word/source=$HOME/source=$HOME.share}")
      done
      exec /usr/bin/docker "\${words[@]}"\n`,
  });
  // The mounts and their servers end with the bed.
  const mount = `truncate -s 64M "$0.image"; mkntfs -FfQq "$0.image"; mkdir "$0.share"
    lowntfs-3g -o "ignore_case,allow_other,uid=$(stat -c %u "$0"),gid=$(stat -c %g "$0")" "$0.image" "$0"
    mkdir "$0/project"
    mergerfs -o allow_other,use_ino,inodecalc=path-hash,minfreespace=0,cache.attr=0,cache.entry=0 "$0" "$0.share"`;
  assertRan(await bed.run(['sh', '-ec', mount, user.home], { root: true, cwd: bed.root }));
  return user;
}
