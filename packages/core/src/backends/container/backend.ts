import type { Check } from '../../model/backend.js';
import type { Host } from '../../model/host.js';
import type { Backend } from '../../plan/backend.js';
import { messageOf } from '../../text/errors.js';
import { findClient, reachEngine, UnusableEngineError, type EngineName } from './engine.js';
import { findImageSoftware } from './software.js';
import type { ContainerServices } from './start.js';

export function createContainerBackend(name: EngineName, services: ContainerServices): Backend {
  const reach = async (host: Host, writable: string[]) => reachEngine(findClient(name, host, writable));
  return {
    name,
    title: name,
    options: ['image', 'containerRuntime', 'cpus'],
    usesHostAgent: false,
    hasImageRoot: true,
    node: 'node',
    async findObstacle(host, writable) {
      try {
        await reach(host, writable);
        return undefined;
      } catch (error) {
        if (error instanceof UnusableEngineError) return error.obstacle;
        throw error;
      }
    },
    async diagnose(host, writable): Promise<[Check]> {
      try {
        const { path } = await reach(host, writable);
        return [
          { name, status: 'ok', detail: `${path} answers. An agent's image is built at its first run.` },
        ];
      } catch (error) {
        return [{ name, status: 'fail', detail: messageOf(error) }];
      }
    },
    canMountOverlay: () => false,
    findSoftware: async (request, writable) => findImageSoftware(request, name, writable),
    start: async (spec) => (await import('./start.js')).startContainer(spec, name, services),
  };
}
