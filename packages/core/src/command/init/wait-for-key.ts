import { setTimeout as sleep } from 'node:timers/promises';
import { openTerminal, type Terminal } from '../question/terminal.js';

/** Input that comes sooner than this was on its way before the user could read anything. */
const READING_MS = 600;
const POLL_MS = 30;
const CTRL_Y = '19';

/**
 * Whether Ctrl-Y was pressed within the time. Enter ends the wait early. The terminal stays in line mode, with Ctrl-Y as
 * a second end of line, and only a line of one byte is read. All other input stays in its queue for the agent.
 */
export async function waitForKey(
  milliseconds: number,
  showOffer: (hasKeys: boolean) => void,
): Promise<boolean> {
  const terminal = openTerminal();
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  process.on('SIGINT', interrupt);
  try {
    const hasKeys = (await terminal?.call('lines').catch(() => undefined)) !== undefined;
    showOffer(hasKeys);
    const deadline = performance.now() + milliseconds;
    const key = terminal && hasKeys ? await readLoneKey(terminal, deadline, interruption.signal) : undefined;
    if (key === undefined) await sleep(Math.max(0, deadline - performance.now()), undefined, interruption);
    return key === CTRL_Y;
  } catch {
    // Ctrl-C, or a terminal that was closed.
    return false;
  } finally {
    await terminal?.call('restore').catch(() => {});
    terminal?.close();
    process.off('SIGINT', interrupt);
    if (interruption.signal.aborted) process.kill(process.pid, 'SIGINT');
  }
}

async function readLoneKey(
  terminal: Terminal,
  deadline: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  const readableAt = performance.now() + READING_MS;
  for (let wasReadable = false; performance.now() < deadline; await sleep(POLL_MS, undefined, { signal })) {
    const isReadable = performance.now() >= readableAt;
    const count = Number(await terminal.call('count'));
    if (count > 0) return wasReadable && count === 1 ? terminal.call('read') : undefined;
    wasReadable = isReadable;
  }
  return undefined;
}
