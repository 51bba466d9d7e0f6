import { openOuterNetwork } from '../bwrap/outer-network.js';
import type { Backend } from './sandbox.js';

/** Begins the slow part of a start right away, before the plan exists or the rest of the code is loaded. */
export function openBackend(): Backend {
  const outer = process.platform === 'linux' ? openOuterNetwork() : undefined;
  return {
    start: async (launch) => (await import('../bwrap/backend.js')).startBubblewrap(launch, outer),
    close: () => outer?.close(),
  };
}
