import type { Duplex } from 'node:stream';
import packets, { type Answer, type Packet, type Question } from 'dns-packet';
import type { Gate } from '../admit/gate.js';
import { outcomeOf, refusal } from '../admit/outcome.js';
import { isAddress } from '../rules/address.js';
import { canonicalHost } from '../rules/host.js';
import { readMessage, type Parsed } from '../tunnel/read.js';

const CODE = { ok: 0, serverFailure: 2, noSuchName: 3 };
const OPCODE_BITS = 0x7800;
const MAX_QUERY_BYTES = 4096;
// Short, so that a client notices new rules. The address of a name never changes.
const TTL = 5;

/** Answers a query from the rules alone: nothing is forwarded. Undefined for what is not a query. */
export async function answerQuery(gate: Gate, bytes: Buffer): Promise<Buffer | undefined> {
  const query = decodeQuery(bytes);
  if (!query) return undefined;
  const { code, answers } = await answerQuestion(gate, query.questions![0]!);
  const flags = (query.flags! & packets.RECURSION_DESIRED) | packets.RECURSION_AVAILABLE | code;
  return packets.encode({ type: 'response', id: query.id, flags, questions: query.questions, answers });
}

/** DNS over TCP, where each message has a two-byte length. */
export async function serveDnsStream(gate: Gate, client: Duplex): Promise<void> {
  while (!gate.sockets.isOverLimit(client)) {
    const query = await readMessage(client, parseFrame, gate.limits);
    const answer = query && (await answerQuery(gate, query));
    if (!answer) break;
    const frame = Buffer.concat([Uint8Array.of(answer.length >> 8, answer.length & 255), answer]);
    await new Promise((resolve) => client.write(frame, resolve));
  }
  client.destroy();
}

async function answerQuestion(gate: Gate, question: Question): Promise<{ code: number; answers?: Answer[] }> {
  const host = canonicalHost(question.name);
  // A reverse lookup names no host that a rule could allow, so it is not worth a line in the log.
  if (host && /\.(in-addr|ip6)\.arpa$/.test(host)) return { code: CODE.noSuchName };
  if (!host || isAddress(host)) {
    gate.record({ protocol: 'dns', host: '', port: 0 }, refusal('bad-request', 'not a host name').outcome);
    return { code: CODE.noSuchName };
  }
  const subject = { protocol: 'dns', host, port: 0 } as const;
  await gate.askAboutUnlisted({ protocol: 'tcp', host, port: 0 }, gate.policy.decideName(host));
  const verdict = gate.policy.decideName(host);
  if (verdict.action === 'deny') {
    gate.record(subject, verdict);
    return { code: CODE.noSuchName };
  }
  if (question.type !== 'A' || question.class !== 'IN') return { code: CODE.ok };
  try {
    const address = await gate.pool?.addressOf(host);
    if (!address) throw refusal('limit', `${gate.pool?.size ?? 0} names with an address`);
    return { code: CODE.ok, answers: [{ type: 'A', name: question.name, ttl: TTL, data: address }] };
  } catch (error) {
    gate.record(subject, outcomeOf(error, 'lookup-failed'));
    return { code: CODE.serverFailure };
  }
}

function decodeQuery(bytes: Buffer): Packet | undefined {
  if (bytes.length > MAX_QUERY_BYTES) return undefined;
  try {
    const packet = packets.decode(bytes);
    const isQuery = packet.type === 'query' && (packet.flags! & OPCODE_BITS) === 0;
    return isQuery && packet.questions?.length === 1 ? packet : undefined;
  } catch {
    return undefined;
  }
}

function parseFrame(bytes: Buffer): Parsed<Buffer> {
  const used = bytes.length < 2 ? Infinity : 2 + bytes.readUInt16BE(0);
  return bytes.length < used ? undefined : { value: bytes.subarray(2, used), used };
}
