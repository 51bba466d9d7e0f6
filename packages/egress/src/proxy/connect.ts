import type { Duplex } from 'node:stream';
import { refusal } from '../admit/outcome.js';
import { parseAuthority } from '../rules/host.js';
import type { Target } from '../rules/target.js';
import type { Parsed } from '../tunnel/read.js';
import type { Reply } from '../tunnel/tunnel.js';
import { endWith, formatRefusal } from './refusal.js';

/** Reads a CONNECT head. Its headers are neither trusted nor passed on, so only the first line counts. */
export function parseConnect(bytes: Buffer): Parsed<Target> {
  const ends = ['\n\r\n', '\n\n'].flatMap((blank) => {
    const index = bytes.indexOf(blank);
    return index < 0 ? [] : index + blank.length;
  });
  if (ends.length === 0) return undefined;
  const line = bytes.toString('utf8', 0, bytes.indexOf('\n'));
  return {
    value: connectTarget(/^CONNECT (\S+) HTTP\/1\.[01]\r?$/.exec(line)?.[1] ?? ''),
    used: Math.min(...ends),
  };
}

export function connectTarget(authority: string): Target {
  const endpoint = parseAuthority(authority);
  if (!endpoint) throw refusal('bad-request', 'CONNECT needs a valid host:port');
  return { protocol: 'tcp', ...endpoint };
}

export function connectReply(client: Duplex): Reply {
  return {
    accept: () => client.write('HTTP/1.1 200 Connection established\r\n\r\n'),
    refuse: (decision, outcome) => endWith(client, formatRefusal(decision, outcome)),
  };
}
