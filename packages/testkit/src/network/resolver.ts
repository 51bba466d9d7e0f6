import { isIP } from 'node:net';
import dns, { type Packet } from 'dns-packet';
import { publicAddress } from './addresses.js';

const nameError = 3;

/** The lab's names and the DNS answers about them. */
export class Resolver {
  readonly lookups: string[] = [];
  readonly #addresses = new Map<string, string>();
  #assigned = 0;

  /** Without an address, a known name keeps its own and a new name gets a fresh one. */
  resolve(host: string, address?: string): string {
    if (isIP(host)) return host;
    const name = host.toLowerCase();
    if (name === 'localhost') return '127.0.0.1';
    address ??= this.#addresses.get(name) ?? publicAddress(this.#assigned++);
    this.#addresses.set(name, address);
    return address;
  }

  answer(message: Buffer): Buffer | undefined {
    const query = decode(message);
    const question = query?.questions?.[0];
    if (!question) return undefined;
    const name = question.name.toLowerCase();
    this.lookups.push(name);

    const address = this.#addresses.get(name);
    const type = address?.includes(':') ? 'AAAA' : 'A';
    return dns.encode({
      type: 'response',
      id: query.id,
      flags: dns.RECURSION_DESIRED | dns.RECURSION_AVAILABLE | (address ? 0 : nameError),
      questions: [question],
      answers:
        address && question.type === type ? [{ name: question.name, type, ttl: 0, data: address }] : [],
    });
  }
}

function decode(message: Buffer): Packet | undefined {
  try {
    return dns.decode(message);
  } catch {
    return undefined;
  }
}
