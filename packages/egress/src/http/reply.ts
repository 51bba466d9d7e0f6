import type { ClientRequest, IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';

const MAX_SMALL_BODY_BYTES = 1024 * 1024;

export interface Answer {
  reply: IncomingMessage;
  /** The connection, if the server has switched protocols. */
  server?: Duplex;
}

/**
 * Calls `use` with the server's final head, or `fail` if none comes or `use` throws. A later failure is the reply's
 * own `error`, since a connection may be reset after a whole reply.
 */
export function onAnswer(
  sending: ClientRequest,
  use: (answer: Answer) => void,
  fail: (error: unknown) => void,
): void {
  let isAnswered = false;
  const take = (answer: Answer): void => {
    isAnswered = true;
    try {
      if (!answer.server && answer.reply.statusCode! < 200) throw new Error('the reply has no final status');
      use(answer);
    } catch (error) {
      answer.server?.destroy();
      fail(error);
    }
  };
  sending.once('response', (reply) => take({ reply }));
  sending.once('upgrade', (reply, server, early) => {
    if (early.length > 0) server.unshift(early);
    take({ reply, server });
  });
  sending.on('error', (error) => {
    if (!isAnswered) fail(error);
  });
}

export async function readSmallBody(reply: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of reply as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_SMALL_BODY_BYTES) throw new Error('its reply is over 1 MB');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
