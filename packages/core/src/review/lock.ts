import { join } from 'node:path';
import { attempt, listFolder, lstat, makePrivateFolder, randomName, removeTree } from '../host/files.js';
import type { Host } from '../host/host.js';
import { digest } from '../host/stored.js';
import { isListening, serveControl } from '../run/control-socket.js';

const STARTING_MS = 60_000;
const TRIES = 3;

/**
 * Takes a folder for this process alone. Returns a function that gives it back, or undefined if it is taken.
 * A claim is a listening socket, so it ends with its process. Each claims first and looks second, so two never win.
 */
export async function lock(folder: string, host: Host): Promise<(() => void) | undefined> {
  const claims = join(host.folders.state, 'locks');
  const key = digest(folder).slice(0, 12);
  for (let tried = 1; ; tried++) {
    const own = makePrivateFolder(join(claims, key + randomName()));
    const stop = serveControl(own, async () => undefined);
    const release = (): void => (stop(), void attempt(() => removeTree(own)));
    const others = listFolder(claims)
      .filter((name) => name.startsWith(key))
      .map((name) => join(claims, name))
      .filter((claim) => claim !== own);
    if (!(await Promise.all(others.map(isLive))).includes(true)) return release;
    release();
    if (tried === TRIES) return undefined;
    // Two that start together both step back.
    await new Promise((resolve) => setTimeout(resolve, Math.random() * 50));
  }
}

async function isLive(claim: string): Promise<boolean> {
  if (await isListening(claim)) return true;
  if (Date.now() - (lstat(claim)?.mtimeMs ?? 0) > STARTING_MS) attempt(() => removeTree(claim));
  return false;
}
