import { closeSync, mkdtempSync, openSync, rmSync, symlinkSync } from 'node:fs';
import { connect, type Server, type Socket } from 'node:net';
import { attempt, errnoOf, SbxError } from '../text/errors.js';

// A socket in a folder of sbx's own, which only the user can enter and no sandbox is shown.

/** macOS allows 103 bytes, and Linux 107. */
const LONGEST_PATH_BYTES = 103;

/** A socket's path must be short, so it goes through the folder's descriptor, or without /proc through a link. */
function openSocketPath(folder: string): { path: string; done: () => void } {
  const descriptor = process.platform === 'linux' ? attempt(() => openSync(folder, 'r')) : undefined;
  if (descriptor !== undefined) {
    return { path: `/proc/self/fd/${descriptor}/control`, done: () => closeSync(descriptor) };
  }
  const path = `${folder}/control`;
  if (process.platform === 'linux' || Buffer.byteLength(path) <= LONGEST_PATH_BYTES) {
    return { path, done: () => {} };
  }
  const short = mkdtempSync('/tmp/sbx-');
  symlinkSync(folder, `${short}/to`);
  return { path: `${short}/to/control`, done: () => rmSync(short, { recursive: true, force: true }) };
}

export function connectToFolder(folder: string): Socket {
  const { path, done } = openSocketPath(folder);
  return connect({ path, allowHalfOpen: true }).once('close', done);
}

/** Returns a function that stops the server. */
export function listenInFolder(folder: string, server: Server): () => void {
  const { path, done } = openSocketPath(folder);
  server.on('error', () => {}).listen(path);
  if (!server.listening) {
    throw new SbxError(
      'setup-failed',
      `cannot make a socket in ${folder}. Point XDG_STATE_HOME at a local disk.`,
    );
  }
  return () => {
    server.close();
    done();
  };
}

/** The error code of an attempt to connect, or undefined if it worked. */
export function probeSocket(folder: string): Promise<string | undefined> {
  return new Promise((resolve) => {
    const socket = connectToFolder(folder);
    socket.on('connect', () => {
      socket.destroy();
      resolve(undefined);
    });
    socket.on('error', (error) => resolve(errnoOf(error) ?? 'EIO'));
  });
}
