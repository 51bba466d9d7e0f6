import type { Socket } from 'node:net';
import type { Limits } from '../limits.js';
import { formatAuthority } from '../rules/host.js';
import type { Target } from '../rules/target.js';
import { readMessage, type Parsed } from '../tunnel/read.js';
import type { HostProxy } from './proxy-settings.js';
import type { Owner } from './race.js';

/** Asks the host's proxy for a tunnel, by name: only the proxy may be able to resolve that name. */
export async function requestTunnel(
  socket: Socket,
  { authorization }: HostProxy,
  { host, port }: Target,
  { owner, limits }: { owner: Owner; limits: Limits },
): Promise<void> {
  const authority = formatAuthority(host, port);
  const credentials = authorization ? `Proxy-Authorization: ${authorization}\r\n` : '';
  socket.write(`CONNECT ${authority} HTTP/1.1\r\nHost: ${authority}\r\n${credentials}\r\n`);

  const cancel = () => socket.destroy();
  owner.once('close', cancel);
  const status = await readMessage(socket, parseStatus, { ...limits, handshakeTime: limits.connectTime })
    .catch(() => undefined)
    .finally(() => owner.off('close', cancel));
  if (status?.startsWith('2')) return;
  socket.destroy();
  // Only the status is passed on: a proxy's error page may quote the request, password included.
  throw new Error(status ? `the host's proxy answered ${status}` : "the host's proxy gave no HTTP answer");
}

function parseStatus(bytes: Buffer): Parsed<string | undefined> {
  const end = bytes.indexOf('\r\n\r\n');
  if (end < 0) return undefined;
  return { value: /^HTTP\/1\.[01] (\d{3})\b/.exec(bytes.toString('latin1', 0, 16))?.[1], used: end + 4 };
}
