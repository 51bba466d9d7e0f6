import { closeSync, constants, fstatSync, openSync } from 'node:fs';
import { MEGABYTE } from '../../host/files.js';
import { nearestAbove } from '../../model/arrange-mounts.js';
import { isWithin } from '../../model/paths.js';
import type { Mount } from '../../model/plan.js';
import { attempt } from '../../text/errors.js';

const PUBLIC_FILE = constants.S_IFREG | 0o644;

/**
 * Opens the small files of /etc, for bubblewrap to copy into the read-only root. That is quicker than mounting
 * them, since it reads the whole mount table for each mount. The caller closes the descriptors.
 */
export function openCopiedSettings(mounts: Mount[]): Map<Mount, number> {
  const settings = mounts.filter(({ path }) => path === '/' || isWithin(path, '/etc'));
  const byPath = new Map(settings.map((mount) => [mount.path, mount]));
  const opened = new Map<Mount, number>();
  for (const mount of settings) {
    const { kind, role, path, from = path } = mount;
    // Below another mount, the copy would be written into the host's folder.
    if (kind !== 'read-only' || role !== 'system' || nearestAbove(path, byPath)) continue;
    const descriptor = attempt(() => openSync(from, constants.O_RDONLY | constants.O_NONBLOCK));
    if (descriptor === undefined) continue;
    const { mode, size } = fstatSync(descriptor);
    if (mode === PUBLIC_FILE && size <= MEGABYTE) opened.set(mount, descriptor);
    else closeSync(descriptor);
  }
  return opened;
}
