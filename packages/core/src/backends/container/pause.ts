import type { Pause } from '../../model/sandbox.js';
import type { Container } from './container.js';
import { askEngine } from './engine.js';

/** Freezes the container's control group, which nothing inside can undo. A rootless engine needs cgroup v2 for it. */
export async function pauseContainer({ engine, name }: Container): Promise<Pause> {
  const isHeld = async (): Promise<boolean> => {
    const { stdout } = await askEngine(engine, ['inspect', '--format', '{{.State.Paused}}', name]);
    return stdout.trim() === 'true';
  };
  const { complaint } = await askEngine(engine, ['pause', name]);
  if (!(await isHeld())) throw new Error(`${engine.name} did not pause the container: ${complaint}`);
  return {
    isHeld,
    async resume() {
      await askEngine(engine, ['unpause', name]);
    },
  };
}
