import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { StringDecoder } from 'node:string_decoder';

export interface ServedRequest {
  /** From the request's own Host header, without the port. */
  host: string;
  method: string;
  /** With the query string. */
  path: string;
  headers: IncomingHttpHeaders;
  /** As much as has arrived, read as UTF-8. */
  body: string;
}

export function requestedHost({ headers }: IncomingMessage): string {
  const authority = String(headers[':authority'] ?? headers.host ?? '').toLowerCase();
  return authority.replace(/:\d+$/, '').replace(/^\[(.*)\]$/, '$1');
}

/** Describes a request, and copies its body as it arrives, whether or not the handler reads it. */
export function record(request: IncomingMessage): ServedRequest {
  const { method = '', url: path = '', headers } = request;
  const served = { host: requestedHost(request), method, path, headers: { ...headers }, body: '' };
  const decoder = new StringDecoder();
  const push = request.push.bind(request);
  request.push = (chunk: Buffer | null) => {
    if (chunk) served.body += decoder.write(chunk);
    push(chunk);
    return true;
  };
  request.read(0);
  return served;
}

/** Resolves once the whole body of a recorded request has arrived. The body stays unread. */
export function bodyArrival(request: IncomingMessage): Promise<void> {
  return new Promise((resolve) => {
    const push = request.push.bind(request);
    request.push = (chunk: Buffer | null) => {
      if (!chunk) resolve();
      return push(chunk);
    };
  });
}
