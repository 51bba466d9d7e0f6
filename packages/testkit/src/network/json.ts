import { execFileSync } from 'node:child_process';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import type { RequestHandler } from './web-hosts.js';

/** The path without its query. */
export function pathOf(request: IncomingMessage): string {
  return (request.url ?? '').replace(/\?.*/, '');
}

/** Reads a JSON or form body. */
export async function readFields<Fields>(request: IncomingMessage): Promise<Fields> {
  const bytes = await buffer(request);
  const text = String(decompress(bytes, request.headers['content-encoding']));
  const isForm = request.headers['content-type']?.includes('urlencoded') && !text.startsWith('{');
  return (isForm ? Object.fromEntries(new URLSearchParams(text)) : JSON.parse(text)) as Fields;
}

function decompress(bytes: Buffer, coding: string | undefined): Buffer {
  // Node 20 has no zstd, in which agents send their requests to ChatGPT.
  if (coding === 'zstd') return execFileSync('zstd', ['--decompress'], { input: bytes, maxBuffer: Infinity });
  return coding === 'gzip' ? gunzipSync(bytes) : bytes;
}

export function sendJson(response: ServerResponse, body: object, status = 200): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

export function sendError(response: ServerResponse, status: number, message: string): void {
  sendJson(response, { type: 'error', error: { type: 'invalid_request_error', message } }, status);
}

/** Answers each listed path with its document, and leaves the others to `otherwise`. */
export function servingDocuments(
  byPath: Record<string, object>,
  otherwise: RequestHandler = (_request, response) => sendError(response, 404, 'Not Found'),
): RequestHandler {
  return (request, response) => {
    const document = byPath[pathOf(request)];
    return document ? sendJson(response, document) : otherwise(request, response);
  };
}

/** Answers 400 when the handler cannot make sense of a request, so that bad input never ends a test run. */
export function refusingBadInput(handler: RequestHandler): RequestHandler {
  return async (request, response) => {
    try {
      await handler(request, response);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else sendError(response, 400, `The mock could not read this request: ${error}`);
    }
  };
}
