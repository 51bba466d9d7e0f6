import type { Pause, Sandbox } from './sandbox.js';

/** Lets several callers pause one sandbox. It continues when the last of them resumes it. */
export function sharePause(stop: () => Promise<Pause>): Pick<Sandbox, 'pause' | 'isPaused'> {
  let holders = 0;
  let pendingResumes = 0;
  let current: Promise<Pause> | undefined;
  let resuming: Promise<unknown> = Promise.resolve();
  const letGo = async (): Promise<void> => {
    if (holders > 1) {
      holders--;
      return;
    }
    const ending = current;
    current = undefined;
    holders = 0;
    pendingResumes++;
    const resumed = ending?.then(
      (pause) => pause.resume(),
      () => {},
    );
    resuming = Promise.allSettled([resumed]).then(() => pendingResumes--);
    await resuming;
    await resumed;
  };
  return {
    isPaused: () => holders + pendingResumes > 0,
    async pause() {
      holders++;
      current ??= resuming.then(stop);
      try {
        const { isHeld, readActivity } = await current;
        let resumed: Promise<void> | undefined;
        return { isHeld, readActivity, resume: () => (resumed ??= letGo()) };
      } catch (error) {
        await letGo();
        throw error;
      }
    },
  };
}
