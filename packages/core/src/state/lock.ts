import { renameSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { digest } from '../host/digest.js';
import { listFolder, lstat, makePrivateFolder, randomName, removeTree } from '../host/files.js';
import { listenInFolder, probeSocket } from '../host/socket.js';
import type { Host } from '../model/host.js';
import { attempt } from '../text/errors.js';

const DRAFT = 'draft-';
const DRAFT_LIFETIME_MS = 60_000;
const TRIES = 3;

/**
 * Takes a folder for this process alone. Returns a function that gives it back, or undefined if it is taken.
 * A claim is a listening socket, so it ends with its process. A process makes its own claim before it
 * looks for others, so two cannot both get the lock.
 */
export async function lockFolder(folder: string, host: Host): Promise<(() => void) | undefined> {
  const claims = join(host.folders.state, 'locks');
  const key = digest(folder).slice(0, 12);
  for (let tried = 1; ; tried++) {
    const own = key + randomName();
    const release = makeClaim(claims, own);
    const live = await sweepClaims(claims, own);
    if (!live.some((name) => name.startsWith(key))) return release;
    release();
    if (tried === TRIES) return undefined;
    // Two that start together both give way, so each waits a random time.
    await new Promise((resolve) => setTimeout(resolve, Math.random() * 50));
  }
}

/** A claim gets its name once it listens, so one that refuses a connection is known to be dead. */
function makeClaim(claims: string, name: string): () => void {
  const draft = makePrivateFolder(join(claims, DRAFT + name));
  const server = createServer((socket) => socket.destroy());
  const stop = listenInFolder(draft, server.unref());
  renameSync(draft, join(claims, name));
  return () => {
    stop();
    attempt(() => removeTree(join(claims, name)));
  };
}

/** Removes the claims of processes that were killed, on any folder, and returns the names of the others. */
async function sweepClaims(claims: string, own: string): Promise<string[]> {
  const live: string[] = [];
  for (const name of listFolder(claims).filter((each) => each !== own)) {
    const claim = join(claims, name);
    const isDead = name.startsWith(DRAFT)
      ? Date.now() - (lstat(claim)?.mtimeMs ?? Date.now()) > DRAFT_LIFETIME_MS
      : ['ECONNREFUSED', 'ENOENT'].includes((await probeSocket(claim)) ?? '');
    if (isDead) attempt(() => removeTree(claim));
    else live.push(name);
  }
  return live;
}
