import type { CaptureOptions } from '../options.js';
import { addressBits, formatIPv4, inRange, isAddress, toRange, type Range } from '../rules/address.js';
import { invalid } from '../rules/error.js';
import { canonicalHost } from '../rules/host.js';

/** Gives each name an address of its own and never reuses one, so an address always identifies one name. */
export class AddressPool {
  readonly size: number;
  readonly #range: Range;
  readonly #onAddress: CaptureOptions['onAddress'];
  readonly #leases = new Map<string, { address: string; ready?: Promise<void> }>();
  readonly #names = new Map<string, string>();

  constructor({ pool, onAddress }: CaptureOptions, maxSize: number) {
    const [, address = '', prefix] = /^([\d.]+)\/(\d+)$/.exec(pool) ?? [];
    if (canonicalHost(address) !== address || Number(prefix) > 30) {
      throw invalid('address pool', pool, 'write an IPv4 range such as 127.64.0.0/16');
    }
    this.#range = toRange(address, Number(prefix));
    this.#onAddress = onAddress;
    this.size = Math.min(maxSize, 2 ** (32 - Number(prefix)) - 2);
  }

  /** Undefined when the pool is used up. */
  async addressOf(host: string): Promise<string | undefined> {
    const lease = this.#leases.get(host) ?? this.#lease(host);
    if (!lease) return undefined;
    try {
      await (lease.ready ??= this.#onAddress?.(lease.address, host));
    } catch (error) {
      lease.ready = undefined;
      throw error;
    }
    return lease.address;
  }

  nameOf(address: string): string | undefined {
    return this.#names.get(address);
  }

  contains(host: string): boolean {
    return isAddress(host) && inRange(addressBits(host), this.#range);
  }

  #lease(host: string): { address: string; ready?: Promise<void> } | undefined {
    if (this.#leases.size >= this.size) return undefined;
    const { network, shift } = this.#range;
    const lease = { address: formatIPv4((network << shift) + BigInt(this.#leases.size + 1)) };
    this.#leases.set(host, lease);
    this.#names.set(lease.address, host);
    return lease;
  }
}
