import { createServer, type Socket } from 'node:net';
import { messageOf, SbxError } from '../text/errors.js';
import { connectToFolder, listenInFolder, probeSocket } from '../host/socket.js';

const PATIENCE_MS = 30_000;

/**
 * Each package bundles its own copy of sbx, so the two ends may be of different releases. A message without a
 * version is of version 1. Raise it when a request gains a meaning that an older end would miss.
 */
export const CONTROL_VERSION = 2;

/** Version 1 knows only these, and takes any other request for a change that changes nothing. */
const FIRST_REQUESTS = ['state', 'change'];
const OLDER_RUN =
  'this sandbox was started by an older sbx, which cannot do that. Start it again with this one.';

function parseRequest<Request>(text: string): Request {
  const { version = 1, ...request } = JSON.parse(text) as { version?: number };
  if (version <= CONTROL_VERSION) return request as Request;
  throw new Error(OLDER_RUN);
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
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    readAll(socket.unref())
      .then(async (text) => ({ result: await answer(parseRequest<Request>(text)) }))
      .catch((error: unknown) => ({ error: messageOf(error) }))
      .then((reply) => socket.end(JSON.stringify({ version: CONTROL_VERSION, ...reply })));
  });
  return listenInFolder(runFolder, server);
}

export async function askRun<Reply>(runFolder: string, request: { ask: string }): Promise<Reply> {
  const needed = FIRST_REQUESTS.includes(request.ask) ? 1 : CONTROL_VERSION;
  const socket = connectToFolder(runFolder).end(JSON.stringify({ version: needed, ...request }));
  socket.setTimeout(PATIENCE_MS, () => socket.destroy(new Error('it may be suspended')));
  const text = await readAll(socket).catch((error: unknown) => {
    throw new SbxError(
      'setup-failed',
      `the sandbox did not answer (${messageOf(error)}). Check that it runs, then try again.`,
    );
  });
  const {
    version = 1,
    result,
    error,
  } = JSON.parse(text) as { version?: number; result: Reply; error?: string };
  if (version < needed) throw new SbxError('unsupported', OLDER_RUN);
  if (error !== undefined) throw new SbxError('bad-input', error);
  return result;
}

/** A run is alive while its socket takes connections, which holds across PID namespaces and reused pids. */
export async function isListening(runFolder: string): Promise<boolean> {
  const failure = await probeSocket(runFolder);
  return failure === undefined || failure === 'EAGAIN';
}
