import { lookup } from 'node:dns/promises';
import { networkInterfaces } from 'node:os';
import type { Gate } from '../admit/gate.js';
import { outcomeOf, refusal, Refusal } from '../admit/outcome.js';
import { canonicalHost } from '../rules/host.js';

// Long enough for a burst of connections to share one lookup, and shorter than any useful TTL.
const CACHE_TIME = 1000;
const MAX_LOOKUP_WAIT = 500;
const MAX_REMEMBERED = 1000;

/** What the host knows about addresses: its resolver's answers and its own interfaces. */
export class Resolver {
  readonly #lookup: (host: string) => Promise<string[]>;
  readonly #listOwn: () => string[];
  readonly #maxPending: number;
  readonly #answers = new Map<string, Promise<string[]>>();
  readonly #unknown = new Set<string>();
  #pending = 0;
  #own = { addresses: new Set<string>(), time: -Infinity };

  constructor({ overrides, limits }: Gate) {
    this.#lookup = overrides.lookup ?? systemLookup;
    this.#listOwn = overrides.ownAddresses ?? interfaceAddresses;
    this.#maxPending = limits.pendingLookups;
  }

  async resolve(host: string): Promise<string[]> {
    const known = this.#answers.get(host);
    if (known) return known;
    if (this.#pending >= this.#maxPending) throw refusal('limit', `${this.#maxPending} lookups at once`);
    const answer = this.#ask(host);
    this.#answers.set(host, answer);
    const forget = () => this.#answers.delete(host);
    answer.then(() => setTimeout(forget, CACHE_TIME).unref(), forget);
    return answer;
  }

  /** Behind a company proxy the host often cannot resolve outside names. Those get no addresses. */
  async resolveIfKnown(host: string): Promise<string[]> {
    if (this.#unknown.has(host)) return [];
    if (this.#unknown.size >= MAX_REMEMBERED) this.#unknown.clear();
    const answer = this.resolve(host).catch((error: Refusal) => {
      if (error.outcome.reason === 'limit') throw error;
      return [];
    });
    const late = new Promise<undefined>((resolve) => setTimeout(resolve, MAX_LOOKUP_WAIT, undefined).unref());
    const addresses = await Promise.race([answer, late]);
    if (addresses) return addresses;
    // Do not wait for this name again, unless the answer does come.
    this.#unknown.add(host);
    answer.then((found) => found.length > 0 && this.#unknown.delete(host)).catch(() => {});
    return [];
  }

  isOwn(address: string): boolean {
    // The first use of `performance` would load a module while a request waits.
    const time = process.uptime() * 1000;
    if (time - this.#own.time > CACHE_TIME) {
      this.#own = { addresses: new Set(canonical(this.#listOwn())), time };
    }
    return this.#own.addresses.has(address);
  }

  async #ask(host: string): Promise<string[]> {
    this.#pending++;
    try {
      const addresses = canonical(await this.#lookup(host));
      if (addresses.length === 0) throw new Error('no address');
      return addresses;
    } catch (error) {
      throw new Refusal(outcomeOf(error, 'lookup-failed'));
    } finally {
      this.#pending--;
    }
  }
}

export async function systemLookup(host: string): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address);
}

function interfaceAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
}

function canonical(addresses: string[]): string[] {
  return [...new Set(addresses.flatMap((address) => canonicalHost(address.replace(/%.*/, '')) ?? []))];
}
