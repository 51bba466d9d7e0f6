import { closeSync, openSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { errnoOf, messageOf, SbxError } from '../errors.js';
import { attempt } from '../host/files.js';

// The socket lies in the run's folder, which only the user can enter and no sandbox is shown.

const PATIENCE_MS = 30_000;

/** A socket's path may be only about 100 bytes long, so on Linux it goes through the folder's descriptor. */
function socketIn(runFolder: string): { path: string; done: () => void } {
  const folder = process.platform === 'linux' ? attempt(() => openSync(runFolder, 'r')) : undefined;
  if (folder === undefined) return { path: `${runFolder}/control`, done: () => {} };
  return { path: `/proc/self/fd/${folder}/control`, done: () => closeSync(folder) };
}

function dial(runFolder: string): Socket {
  const { path, done } = socketIn(runFolder);
  return connect({ path, allowHalfOpen: true }).once('close', done);
}

function readAll(socket: Socket): Promise<string> {
  return new Promise((resolve, reject) => {
    let text = '';
    socket.setEncoding('utf8').on('data', (chunk) => (text += chunk));
    socket.on('end', () => resolve(text)).on('error', reject);
  });
}

/** Answers one JSON request on each connection. Returns a function that stops it. */
export function serveControl<Request>(
  runFolder: string,
  answer: (request: Request) => Promise<unknown>,
): () => void {
  const { path, done } = socketIn(runFolder);
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    readAll(socket.unref())
      .then(async (text) => ({ result: await answer(JSON.parse(text) as Request) }))
      .catch((error: unknown) => ({ error: messageOf(error) }))
      .then((reply) => socket.end(JSON.stringify(reply)));
  });
  server.on('error', () => {}).listen(path);
  if (!server.listening) {
    throw new SbxError(
      'setup-failed',
      `cannot make a socket in ${runFolder}. Point XDG_STATE_HOME at a local disk.`,
    );
  }
  return () => {
    server.close();
    done();
  };
}

export async function askRun<Reply>(runFolder: string, request: object): Promise<Reply> {
  const socket = dial(runFolder).end(JSON.stringify(request));
  socket.setTimeout(PATIENCE_MS, () => socket.destroy(new Error('it may be suspended')));
  const text = await readAll(socket).catch((error: unknown) => {
    throw new SbxError(
      'setup-failed',
      `the sandbox did not answer (${messageOf(error)}). Check that it runs, then try again.`,
    );
  });
  const { result, error } = JSON.parse(text) as { result: Reply; error?: string };
  if (error !== undefined) throw new SbxError('bad-input', error);
  return result;
}

/** A run is alive while its socket takes connections, which holds across PID namespaces and reused pids. */
export function isListening(runFolder: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = dial(runFolder);
    socket.on('connect', () => resolve(Boolean(socket.destroy())));
    socket.on('error', (error) => resolve(errnoOf(error) === 'EAGAIN'));
  });
}
