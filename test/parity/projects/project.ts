import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** One thing that a developer does in a project. It is equal inside when status and output are. */
export interface Job {
  name: string;
  /** Prints what is to be compared, and first removes what an earlier run of it made. */
  script: string;
  /** What it prints outside, so that two failures are never taken for equal. */
  prints: RegExp;
  /** The options that make it equal. A run without them must name each. */
  options: string[];
}

/** A real project whose dependencies the user has fetched. */
export interface Project {
  name: string;
  /** For `needs`. Those that are pinned go on PATH. */
  tools: string[];
  files: Record<string, string>;
  /** Fills the user's home and caches, from a registry that is gone afterwards. */
  fetch: (me, lab) => Promise<unknown>;
  /** The user's cache, below the home. No job inside may change it. */
  cache: string;
  jobs: Job[];
}

/** Serves a folder as a registry to a client with this Authorization header. Returns a function that shuts it. */
export async function serveRegistry(lab, host: string, folder: string, authorization?: string) {
  await lab.serve(host, ({ url, headers }, response) => {
    if (authorization && headers.authorization !== authorization) {
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="registry"' }).end();
    }
    const isPage = url.endsWith('/');
    const file = join(folder, url, isPage ? 'index.html' : '');
    if (!existsSync(file)) return response.writeHead(404).end();
    const type = isPage ? 'text/html' : 'application/octet-stream';
    response.writeHead(200, {
      'content-type': type,
      'cache-control': 'max-age=86400',
      date: new Date().toUTCString(),
    });
    response.end(readFileSync(file));
  });
  return () => lab.serve(host, (_, response) => response.writeHead(404).end());
}

export const basic = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
