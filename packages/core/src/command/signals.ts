import { isInForeground } from '../host/processes.js';
import type { JobControl } from '../model/sandbox.js';
import type { Controls } from '../run/supervise.js';

const SUSPEND_CHECK_MS = 150;

export const jobControl: JobControl = {
  onSignal(name, handler) {
    process.on(name, handler);
    return () => process.off(name, handler);
  },
  suspendJob: () => process.kill(0, 'SIGTSTP'),
  suspendSelf: () => process.kill(process.pid, 'SIGSTOP'),
};

/** Makes the sandbox answer signals and job control as the command would by itself. Returns a function that stops it. */
export function relaySignals(controls: Controls): () => void {
  // From the keyboard these reach the whole job, so passing them on would double them.
  const fromKeyboard = (name: NodeJS.Signals): void => {
    if (!controls.sharesTerminal || !isInForeground()) controls.signal(name);
  };
  const handlers = {
    SIGINT: fromKeyboard,
    SIGQUIT: fromKeyboard,
    SIGTERM: controls.stop,
    SIGHUP: controls.stop,
  };
  for (const [name, handler] of Object.entries(handlers)) process.on(name, handler);

  // In raw mode Ctrl-Z is a keystroke, and some agents then stop only themselves. The shell waits for the whole job.
  const followSuspend = (): void => {
    if (controls.isSuspended()) jobControl.suspendJob();
  };
  const timer = controls.sharesTerminal ? setInterval(followSuspend, SUSPEND_CHECK_MS) : undefined;
  return () => {
    clearInterval(timer);
    for (const [name, handler] of Object.entries(handlers)) process.off(name, handler);
  };
}
