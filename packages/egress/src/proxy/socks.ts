import type { Duplex } from 'node:stream';
import { UNKNOWN_TARGET, outcomeOf, refusal } from '../admit/outcome.js';
import type { Services } from '../services.js';
import type { Decision } from '../rules/decision.js';
import { canonicalHost } from '../rules/host.js';
import type { Target } from '../rules/target.js';
import { readMessage, type Parsed } from '../tunnel/read.js';
import { openTunnel } from '../tunnel/tunnel.js';
import { sendAndClose } from './refusal.js';

// The numbers of RFC 1928.
export const SOCKS_VERSION = 5;
const METHOD = { none: 0, unacceptable: 255 };
const CONNECT = 1;
const ADDRESS = { ipv4: 1, name: 3, ipv6: 4 };
const REPLY = { ok: 0, failure: 1, notAllowed: 2, unreachable: 4, refused: 5, unsupported: 7 };

/** SOCKS5 with no authentication, for the CONNECT command alone. */
export async function serveSocks(services: Services, client: Duplex): Promise<void> {
  const { gate } = services;
  const refuse = (decision: Decision) => sendAndClose(client, replyOf(codeOf(decision)));
  let target: Target | undefined;
  try {
    const methods = await readMessage(client, parseGreeting, gate.limits);
    if (!methods) {
      client.destroy();
      return;
    }
    if (!methods.includes(METHOD.none)) {
      gate.record(UNKNOWN_TARGET, refusal('bad-request', 'the SOCKS proxy takes no password').outcome);
      return sendAndClose(client, Uint8Array.of(SOCKS_VERSION, METHOD.unacceptable));
    }
    client.write(Uint8Array.of(SOCKS_VERSION, METHOD.none));
    target = await readMessage(client, parseSocksRequest, gate.limits);
  } catch (error) {
    return refuse(gate.record(UNKNOWN_TARGET, outcomeOf(error, 'bad-request')));
  }
  if (!target) client.destroy();
  else await openTunnel(services, client, target, { accept: () => client.write(replyOf(REPLY.ok)), refuse });
}

function parseGreeting(bytes: Buffer): Parsed<Buffer> {
  const used = 2 + (bytes[1] ?? Infinity);
  return bytes.length < used ? undefined : { value: bytes.subarray(2, used), used };
}

function parseSocksRequest(bytes: Buffer): Parsed<Target> {
  if (bytes.length < 5) return undefined;
  const [version, command, , type, nameLength] = bytes;
  if (version !== SOCKS_VERSION || command !== CONNECT) {
    throw refusal('bad-request', 'only SOCKS5 CONNECT is served');
  }
  const length = { [ADDRESS.ipv4]: 4, [ADDRESS.ipv6]: 16, [ADDRESS.name]: 1 + nameLength! }[type!];
  if (!length) throw refusal('bad-request', 'unknown SOCKS address type');
  const used = 4 + length + 2;
  if (bytes.length < used) return undefined;

  const host = canonicalHost(addressText(type!, bytes.subarray(4, used - 2)));
  const port = bytes.readUInt16BE(used - 2);
  if (!host || port === 0) throw refusal('bad-request', 'SOCKS needs a valid host and port');
  return { value: { protocol: 'tcp', host, port }, used };
}

function addressText(type: number, field: Buffer): string {
  if (type === ADDRESS.name) return field.toString('utf8', 1);
  return type === ADDRESS.ipv4 ? field.join('.') : field.toString('hex').replace(/.{4}(?!$)/g, '$&:');
}

function codeOf({ action, reason, detail }: Decision): number {
  if (action === 'error') return detail === 'ECONNREFUSED' ? REPLY.refused : REPLY.unreachable;
  if (reason === 'limit') return REPLY.failure;
  return reason === 'bad-request' ? REPLY.unsupported : REPLY.notAllowed;
}

const replyOf = (code: number) => Uint8Array.of(SOCKS_VERSION, code, 0, ADDRESS.ipv4, 0, 0, 0, 0, 0, 0);
