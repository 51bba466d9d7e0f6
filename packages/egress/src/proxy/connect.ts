import type { Duplex } from 'node:stream';
import { refusal } from '../admit/outcome.js';
import { parseAuthority } from '../rules/host.js';
import type { Target } from '../rules/target.js';
import type { Parsed } from '../tunnel/read.js';
import type { Reply } from '../tunnel/tunnel.js';
import { sendAndClose, formatRefusal } from './refusal.js';

/** Reads a CONNECT head. Its headers are neither trusted nor passed on, so only the first line counts. */
export function parseConnect(bytes: Buffer): Parsed<Target> {
  const head = bytes.toString('latin1');
  const blankLine = /\n\r?\n/.exec(head);
  if (!blankLine) return undefined;
  const [, authority = ''] =
    /^CONNECT (\S+) HTTP\/1\.[01]\r?$/.exec(bytes.toString('utf8', 0, head.indexOf('\n'))) ?? [];
  return { value: connectTarget(authority), used: blankLine.index + blankLine[0].length };
}

export function connectTarget(authority: string): Target {
  const endpoint = parseAuthority(authority);
  if (!endpoint) throw refusal('bad-request', 'CONNECT needs a valid host:port');
  return { protocol: 'tcp', ...endpoint };
}

export function connectReply(client: Duplex): Reply {
  return {
    accept: () => client.write('HTTP/1.1 200 Connection established\r\n\r\n'),
    refuse: (decision, outcome) => sendAndClose(client, formatRefusal(decision, outcome)),
  };
}
