import { createBubblewrapBackend } from '../backends/bwrap/backend.js';
import type { BackendName } from '../model/backend.js';
import type { Progress } from '../model/sandbox.js';
import type { Backend } from '../plan/backend.js';

/** Every back end. Each is loaded when it is first asked for. */
export interface Backends {
  get(name: BackendName): Promise<Backend>;
  /** Starts bubblewrap's set-up, so that it runs while the config and the project are read. */
  warmUp(): void;
  /** Ends that set-up, unless bubblewrap is the `chosen` back end. */
  close(chosen?: Backend): void;
}

export function openBackends(progress: Progress = () => {}): Backends {
  const bubblewrap = createBubblewrapBackend();
  const loadContainer = async (engine: 'docker' | 'podman'): Promise<Backend> => {
    const [{ createContainerBackend }, { runHelper }] = await Promise.all([
      import('../backends/container/backend.js'),
      import('./helper-run.js'),
    ]);
    return createContainerBackend(engine, {
      progress,
      runHelper,
      renewMounts: async (mounts, target) =>
        (await import('../backends/bwrap/renew.js')).renewTogether(mounts, target),
    });
  };
  const loaders: Record<BackendName, () => Promise<Backend>> = {
    bwrap: async () => bubblewrap,
    docker: () => loadContainer('docker'),
    podman: () => loadContainer('podman'),
  };
  return {
    get: (name) => loaders[name](),
    warmUp: () => bubblewrap.warmUp?.(),
    close(chosen) {
      if (chosen !== bubblewrap) bubblewrap.close?.();
    },
  };
}
