import { createReadStream, createWriteStream } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { MEGABYTE } from '../../host/files.js';
import { messageOf } from '../../text/errors.js';
import { decodeLines, encodePacket, parseUpdates } from './packets.js';
import type { Remote } from './remotes.js';
import { advertiseFetch, answerFetch } from './serve-fetch.js';
import { advertisePush, answerPush, type PushSession } from './serve-push.js';

const MAX_REQUEST_MB = 2048;
const MAX_COMMAND_BYTES = 16 * MEGABYTE;
const MAX_REFS = 100;
const ROUTE = /^\/(\d+)\/(info\/refs\?service=)?(git-upload-pack|git-receive-pack)$/;

/** Git's smart HTTP protocol, for the sandbox. Requests take turns, so no decision rests on a push in flight. */
export function createGitServer(
  session: PushSession,
  remotes: Remote[],
): { server: Server; idle: () => Promise<void> } {
  let queue = Promise.resolve();
  const server = createServer({ requestTimeout: 0 }, (request, response) => {
    queue = queue
      .then(() => serve(session, remotes, request, response))
      .catch(() => {
        response.destroy();
      });
  });
  return { server, idle: () => queue };
}

async function serve(
  session: PushSession,
  remotes: Remote[],
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const [, index, isAdvertisement, service] = ROUTE.exec(request.url ?? '') ?? [];
  const remote = remotes[Number(index)];
  if (!remote) {
    response.writeHead(404).end();
    return;
  }
  const answer = async (): Promise<Buffer | Readable> => {
    const isFetch = service === 'git-upload-pack';
    if (isAdvertisement) {
      return isFetch ? advertiseFetch(session.objectFormat) : advertisePush(session, remote);
    }
    const file = join(session.staging.folder, 'request');
    await saveBody(request, file);
    const head = await buffer(createReadStream(file, { end: MAX_COMMAND_BYTES }));
    if (isFetch) return answerFetch(session.staging, remote, head);
    const { lines, end } = decodeLines(head);
    const updates = parseUpdates(lines);
    // Before a large push, git sends an empty one.
    if (updates.length === 0) return Buffer.alloc(0);
    if (updates.length > MAX_REFS) throw new Error(`a push may name at most ${MAX_REFS} refs`);
    return answerPush(session, remote, updates, () => createReadStream(file, { start: end }));
  };
  const body = await answer().catch((error: unknown) =>
    encodePacket(`ERR sbx, on the host: ${messageOf(error).slice(0, 2000)}`),
  );
  response.setHeader(
    'content-type',
    `application/x-${service}-${isAdvertisement ? 'advertisement' : 'result'}`,
  );
  // Not awaited, so that a client that stops reading holds up no other.
  pipeline(Buffer.isBuffer(body) ? Readable.from([body]) : body, response).catch(() => {});
}

async function saveBody(request: IncomingMessage, file: string): Promise<void> {
  async function* limit(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let bytes = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes > MAX_REQUEST_MB * MEGABYTE) {
        throw new Error(`a push may hold at most ${MAX_REQUEST_MB} MB`);
      }
      yield chunk;
    }
  }
  const decode = request.headers['content-encoding'] === 'gzip' ? createGunzip() : new PassThrough();
  await pipeline(request, decode, limit, createWriteStream(file));
}
