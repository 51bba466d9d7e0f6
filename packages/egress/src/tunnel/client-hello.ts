import { refusal } from '../admit/outcome.js';
import { canonicalHost } from '../rules/host.js';
import type { Parsed } from './read.js';

/** How a client opened a tunnel. */
export type Opening = { tls: false } | { tls: true; serverName?: string };

const HANDSHAKE = 22;
const CLIENT_HELLO = 1;
const SERVER_NAME = 0;
const MAX_RECORDS = 512;

/** Looks at a tunnel's first bytes, using none of them up. Throws if they are TLS but no ClientHello. */
export function parseOpening(bytes: Buffer): Parsed<Opening> {
  const tls = looksLikeTls(bytes);
  if (tls === undefined) return undefined;
  if (!tls) return { value: { tls }, used: 0 };
  const hello = joinRecords(bytes);
  return hello && { value: { tls, serverName: findServerName(hello) }, used: 0 };
}

export function assertServerName(opening: Opening, host: string): void {
  if (!opening.tls || opening.serverName === undefined || canonicalHost(opening.serverName) === host) return;
  throw refusal('name-mismatch', `TLS server name ${opening.serverName}`);
}

function looksLikeTls(bytes: Buffer): boolean | undefined {
  const [type, major] = bytes;
  if (type === undefined) return undefined;
  // Some servers skip an alert or an empty record, so a hello could hide behind any record type.
  if (type < 20 || type > 24) return false;
  if (major === undefined) return undefined;
  if (major === 3) return true;
  // Go's server accepts any record version below 16.0.
  if (type !== HANDSHAKE || major >= 16) return false;
  return bytes.length < 6 ? undefined : bytes[5] === CLIENT_HELLO;
}

/** The body of the first handshake message, which may span records (RFC 8446, section 5.1). */
function joinRecords(bytes: Buffer): Buffer | undefined {
  const fragments: Buffer[] = [];
  let length = 0;
  let needed: number | undefined;
  for (let offset = 0; needed === undefined || length < needed;) {
    if (offset + 5 > bytes.length) return undefined;
    const size = bytes.readUInt16BE(offset + 3);
    if (bytes[offset] !== HANDSHAKE || size === 0 || fragments.length === MAX_RECORDS) throw malformed();
    offset += 5 + size;
    if (offset > bytes.length) return undefined;
    fragments.push(bytes.subarray(offset - size, offset));
    length += size;
    if (needed === undefined && length >= 4) {
      const header = Buffer.concat(fragments, 4);
      if (header[0] !== CLIENT_HELLO) throw malformed();
      needed = 4 + header.readUIntBE(1, 3);
    }
  }
  return Buffer.concat(fragments, needed).subarray(4);
}

function findServerName(hello: Buffer): string | undefined {
  // After the version and the random come the session, the cipher suites and the compression methods.
  let rest = hello.subarray(34);
  for (const lengthBytes of [1, 2, 1]) [, rest] = splitVector(rest, lengthBytes);
  if (rest.length === 0) return undefined;

  let name: string | undefined;
  for (let extensions = onlyVector(rest, 2); extensions.length > 0;) {
    const [data, following] = splitVector(extensions.subarray(2), 2);
    if (extensions.readUInt16BE(0) === SERVER_NAME) {
      // With two names, the server might read the one that was not checked.
      const list = onlyVector(data, 2);
      if (name !== undefined || list[0] !== 0) throw malformed();
      name = onlyVector(list.subarray(1), 2).toString('latin1');
      if (!/^[!-~]+$/.test(name)) throw malformed();
    }
    extensions = following;
  }
  return name;
}

/** Splits a length-prefixed field from what follows it. */
function splitVector(bytes: Buffer, lengthBytes: number): [Buffer, Buffer] {
  const end = bytes.length < lengthBytes ? Infinity : lengthBytes + bytes.readUIntBE(0, lengthBytes);
  if (end > bytes.length) throw malformed();
  return [bytes.subarray(lengthBytes, end), bytes.subarray(end)];
}

function onlyVector(bytes: Buffer, lengthBytes: number): Buffer {
  const [field, rest] = splitVector(bytes, lengthBytes);
  if (rest.length > 0) throw malformed();
  return field;
}

const malformed = () => refusal('bad-request', 'unreadable TLS ClientHello');
