import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, openSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { DEFAULT_BASE } from '#core/backends/container/dockerfile.js';
import { labUser } from '#testkit/lab/system-files.js';
import { assertRan, eventually, read, write } from './machine.js';
import { toolPrefix } from './tools.js';

export const enginesFolder = toolPrefix('engines');
/** A Debian root with Node 24, npm, curl, git and squid. */
export const baseRoot = join(enginesFolder, 'root');
/** That root as an image. It also answers to the name of sbx's default base. */
export const baseImage = 'sbx-test-base';

/** The parts of an engine's store that hold images. Files of layers never change, so links to them will do. */
const stores = {
  docker: { linked: ['overlay2'], copied: ['image'] },
  podman: { linked: ['overlay'], copied: ['overlay-images', 'overlay-layers'] },
};

export function writeEngineSettings(root) {
  const { name, id } = labUser;
  write(join(root, 'etc'), {
    subuid: `${name}:100000:65536\n`,
    subgid: `${name}:100000:65536\n`,
    'docker/daemon.json': JSON.stringify({
      'data-root': join(root, 'docker'),
      'storage-driver': 'overlay2',
      // The bed removes the cgroups of this name when it closes.
      'cgroup-parent': `/${basename(root)}`,
      group: name,
      'default-address-pools': [{ base: '172.20.0.0/14', size: 24 }],
      runtimes: { runsc: { path: '/usr/bin/runsc', runtimeArgs: ['--network=none'] } },
    }),
    'containers/containers.conf':
      '[engine]\ncgroup_manager="cgroupfs"\nevents_logger="none"\nruntime="runc"\n',
    'containers/bed-storage.conf': `[storage]\ndriver="overlay"\ngraphroot="${root}/podman"\nrootless_storage_path="${root}/podman"\nrunroot="/run/user/${id}/containers"\n`,
  });
  return { XDG_RUNTIME_DIR: `/run/user/${id}`, CONTAINERS_STORAGE_CONF: '/etc/containers/bed-storage.conf' };
}

/** Makes an engine ready for the bed's user, with the base image in it. */
export async function startEngine(bed, engine) {
  const [store, cache] = [join(bed.root, engine), join(enginesFolder, `${engine}-images`)];
  const asRoot = async (script, ...args) =>
    assertRan(await bed.run(['bash', '-ec', script, engine, ...args], { root: true, timeout: 240_000 }));
  mkdirSync(store);
  if (engine === 'podman') bed.give(store);
  const isCached = existsSync(cache);
  if (isCached) copyImages(engine, cache, store);

  if (engine === 'docker') {
    const log = join(bed.root, 'dockerd.log');
    bed.spawn(['dockerd'], {
      root: true,
      env: { XDG_RUNTIME_DIR: undefined },
      stdio: ['ignore', 'ignore', openSync(log, 'a')],
    });
    await eventually(
      () => read(log).includes('API listen on'),
      () => read(log),
    );
  } else {
    await asRoot(`install -d -m 700 -o ${labUser.id} -g ${labUser.id} "$XDG_RUNTIME_DIR"`);
  }
  if (isCached) return;

  const asUser = `setpriv --reuid=${labUser.id} --regid=${labUser.id} --clear-groups env USER=${labUser.name}`;
  const path = 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
  await asRoot(
    `tar -C "$1" -c . | ${asUser} $0 import --change '${path}' - $2; ${asUser} $0 tag $2 $3`,
    ...[baseRoot, baseImage, DEFAULT_BASE],
  );
  // The first run under the user's own id makes a copy of the layers with other owners.
  const firstRun = `${asUser} podman run --rm --network none --userns keep-id ${baseImage} true`;
  if (engine === 'podman') await asRoot(firstRun);
  const draft = `${cache}.${process.pid}`;
  mkdirSync(draft);
  copyImages(engine, store, draft);
  try {
    renameSync(draft, cache);
  } catch {
    // Another test file got there first.
    rmSync(draft, { recursive: true });
  }
}

export function linkOrCopy(from, to) {
  execFileSync('sh', ['-c', 'cp -alT "$0" "$1" 2>/dev/null || cp -aT "$0" "$1"', from, to]);
}

function copyImages(engine, from, to) {
  for (const name of stores[engine].linked) linkOrCopy(join(from, name), join(to, name));
  for (const name of stores[engine].copied) execFileSync('cp', ['-a', join(from, name), to]);
}
