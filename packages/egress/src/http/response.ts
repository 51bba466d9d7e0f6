import type { ServerResponse } from 'node:http';
import type { Duplex, Writable } from 'node:stream';
import type { Traffic } from '../record/types.js';
import { maskBody } from '../secrets/mask-body.js';
import { maskFrames } from '../secrets/mask-frames.js';
import type { Mask } from '../secrets/mask.js';
import { copyStream, closeTogether } from '../tunnel/relay.js';
import {
  endToEndHeaders,
  listHeaders,
  omitHeaders,
  valuesOf,
  type Header,
  type HeaderRecord,
} from './headers.js';

/** Sends a reply's head to the client, and returns where its body goes. */
export function startResponse(
  response: ServerResponse,
  reply: { status: number; phrase: string; headers: HeaderRecord },
  mask: Mask | undefined,
): Writable {
  const all = maskHeaders(reply.headers, mask);
  if (valuesOf(all, 'transfer-encoding').some((coding) => !/^chunked$/i.test(coding))) {
    throw new Error('the reply has an unknown transfer coding');
  }
  let headers = endToEndHeaders(all);
  const isEmpty =
    response.req.method === 'HEAD' ||
    [204, 304].includes(reply.status) ||
    valuesOf(all, 'content-length')[0] === '0';
  const coding = valuesOf(all, 'content-encoding').join().toLowerCase() || 'identity';
  const stages = mask && !isEmpty ? maskBody(mask, coding) : [];
  if (stages.length > 1) headers = omitHeaders(headers, /^content-length$/);

  const phrase = (mask?.text(reply.phrase) ?? reply.phrase).replace(/[^ -~]/g, '');
  response.sendDate = false;
  // Node re-encodes a Content-Disposition that follows a Content-Length.
  const lengths = headers.filter(([name]) => name === 'content-length');
  response.writeHead(reply.status, phrase, [...omitHeaders(headers, /^content-length$/), ...lengths].flat());
  // A stream's first event may come much later, and its client waits for the head.
  // flushHeaders would send it as UTF-8, which changes each byte beyond ASCII.
  if (lengths.length === 0) response.write('', 'latin1');
  if (stages.length === 0) return response;
  for (const [index, stage] of stages.entries()) {
    // Destroying the response tells the client that the body is cut short.
    stage.on('error', () => response.destroy()).pipe(stages[index + 1] ?? response);
    response.once('close', () => stage.destroy());
  }
  return stages[0]!;
}

/** Completes a WebSocket handshake and carries the frames. */
export function switchProtocols(
  { client, server }: { client: Duplex; server: Duplex },
  replyHeaders: HeaderRecord,
  mask: Mask | undefined,
  traffic: Traffic,
): void {
  const lines = endToEndHeaders(maskHeaders(replyHeaders, mask)).map(
    ([name, value]) => `${name}: ${value}\r\n`,
  );
  const status = 'HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n';
  client.write(`${status}${lines.join('')}\r\n`, 'latin1');
  const bulk = { free: 0 };
  copyStream(client, server, { bulk, count: (bytes) => (traffic.sent += bytes) });
  const inward = { bulk, count: (bytes: number) => (traffic.received += bytes) };
  if (!mask) {
    closeTogether(client, server);
    return copyStream(server, client, inward);
  }
  const masked = maskFrames(mask);
  server.on('error', () => client.destroy());
  client.once('close', () => server.destroy());
  copyStream(server, masked, inward);
  copyStream(masked, client);
}

function maskHeaders(record: HeaderRecord, mask: Mask | undefined): Header[] {
  const headers = listHeaders(record);
  return mask ? headers.map(([name, value]) => [mask.name(name), mask.text(value)]) : headers;
}
