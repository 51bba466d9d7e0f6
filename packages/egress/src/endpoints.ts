import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import type { Target } from './rules/target.js';

export interface SmallRequest {
  method: string;
  headers: Record<string, string | string[] | undefined>;
  body: string;
}

export interface SmallReply {
  status: number;
  body: string;
}

/** An HTTPS address that the proxy's owner answers with JSON, if its host is allowed and no rule denies it. */
export interface Endpoint {
  url: string;
  answer(request: SmallRequest): Promise<SmallReply>;
}

/** Servers differ in which spellings they take for one path, so none of them may get past an endpoint. */
function normalizePath(path: string): string {
  const plain = unescape(path)
    .replaceAll('\\', '/')
    .replace(/;[^/]*/g, '');
  return posix.normalize(`${plain}/`).toLowerCase();
}

/** The endpoint for a request or, if the target has no path, one on its host. */
export function findEndpoint(endpoints: Endpoint[], { host, port, path }: Target): Endpoint | undefined {
  return endpoints.find(({ url }) => {
    const own = new URL(url);
    if (own.hostname !== host || Number(own.port || 443) !== port) return false;
    return path === undefined || normalizePath(path) === normalizePath(own.pathname);
  });
}
