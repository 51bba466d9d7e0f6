import type { ImageMount } from '../container/programs.js';
import type { Plan } from '../plan/plan.js';
import { openOuterNetwork } from '../bwrap/outer-network.js';
import type { Backend, Progress } from './sandbox.js';

/** The root of a plan that runs in a container. */
export const imageOf = ({ mounts }: Plan): ImageMount | undefined =>
  mounts.find((mount): mount is ImageMount => 'engine' in mount);

/** Begins the slow part of a start right away, before the plan exists or the rest of the code is loaded. */
export function openBackend(progress: Progress = () => {}): Backend {
  const outer = process.platform === 'linux' ? openOuterNetwork() : undefined;
  return {
    async start(launch) {
      const image = imageOf(launch.plan);
      if (!image) return (await import('../bwrap/backend.js')).startBubblewrap(launch, outer);
      outer?.close();
      return (await import('../container/backend.js')).startContainer(launch, image, progress);
    },
    close: () => outer?.close(),
  };
}
