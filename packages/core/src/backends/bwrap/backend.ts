import { findBubblewrap } from '../../host/bubblewrap.js';
import { findHostPrograms, findSystemProgram } from '../../host/programs.js';
import type { Host } from '../../model/host.js';
import type { Backend } from '../../plan/backend.js';
import { findHostSoftware } from '../../software/host-software.js';
import { errnoOf } from '../../text/errors.js';
import { openOuterNetwork, type OuterNetwork } from './outer-network.js';
import { startBubblewrap } from './start.js';

export function createBubblewrapBackend(): Backend {
  let outer: OuterNetwork | undefined;
  const warmUp = (): void => {
    if (process.platform === 'linux') outer ??= openOuterNetwork();
  };
  return {
    name: 'bwrap',
    title: 'bubblewrap',
    options: ['rootfs', 'nested'],
    usesHostAgent: true,
    hasImageRoot: false,
    node: process.execPath,
    findObstacle: async (host, writable) =>
      isInstalled(host, writable) ? undefined : 'bubblewrap is not available',
    diagnose: async (host, writable) => (await import('./checks.js')).checkBubblewrap(host, writable),
    canMountOverlay,
    async findSoftware(request, writable) {
      const { rootfs } = request.policy.backend;
      if (rootfs === undefined) return findHostSoftware(request, writable);
      return (await import('../../software/rootfs.js')).findRootSoftware(request, rootfs, writable);
    },
    warmUp,
    start(spec) {
      warmUp();
      return startBubblewrap(spec, outer);
    },
    close() {
      outer?.close();
      outer = undefined;
    },
  };
}

/** One that is installed but fails is reported at the start, and never passed over for another back end. */
const isInstalled = ({ environment }: Host, writable: string[]): boolean =>
  process.platform === 'linux' &&
  Boolean(
    environment.SBX_BWRAP ||
    findSystemProgram('bwrap') ||
    findHostPrograms('bwrap', environment, writable).length,
  );

function canMountOverlay(host: Host, project: string): boolean {
  try {
    return findBubblewrap(host, [project]).supports('--overlay');
  } catch (error) {
    if (errnoOf(error) === 'bad-input') throw error;
    // The start says that bubblewrap is missing. A dry run does without it.
    return false;
  }
}
