import { addressBits, isAddress, toRange } from './address.js';
import type { RuleEntry } from './decision.js';
import { parseRule, type Rule } from './rule.js';

export interface Row extends Rule {
  entry: RuleEntry;
}

/** Rules indexed by host, so that a look-up costs the same for ten rules and for ten thousand. */
export class RuleTable {
  readonly rows: Row[];
  readonly #byKey = new Map<string, Row[]>();
  readonly #shifts: bigint[];

  constructor(entries: RuleEntry[]) {
    const shifts = new Set<bigint>();
    this.rows = entries.map((entry) => {
      const rule = parseRule(entry.rule);
      return { ...rule, entry: { ...entry, rule: rule.text } };
    });
    for (const row of this.rows) {
      const { host } = row;
      if (host.kind === 'address') {
        const { shift, network } = toRange(host.address, host.prefix);
        shifts.add(shift);
        this.#add(`${network}/${shift}`, row);
      } else if (host.kind === 'any') this.#add('*', row);
      else this.#add(host.kind === 'name' ? host.name : `.${host.name}`, row);
    }
    this.#shifts = [...shifts].sort((a, b) => Number(a - b));
  }

  /** The rules whose host pattern covers `host`, the narrowest first. */
  covering(host: string): Row[] {
    let rows: Row[] = [];
    if (this.rows.length === 0) return rows;
    const keys = isAddress(host) ? this.#rangeKeys(host) : nameKeys(host);
    keys.push('*');
    for (const key of keys) {
      const found = this.#byKey.get(key);
      if (found) rows = rows.concat(found);
    }
    return rows;
  }

  /** The rules for the subdomains of `name`. */
  below(name: string): Row[] {
    return this.#byKey.get(`.${name}`) ?? [];
  }

  #add(key: string, row: Row): void {
    const rows = this.#byKey.get(key);
    if (rows) rows.push(row);
    else this.#byKey.set(key, [row]);
  }

  #rangeKeys(address: string): string[] {
    if (this.#shifts.length === 0) return [];
    const bits = addressBits(address);
    // An IPv6 range such as ::/0 does not cover IPv4.
    const widest = address.includes(':') ? 128n : 32n;
    return this.#shifts.filter((shift) => shift <= widest).map((shift) => `${bits >> shift}/${shift}`);
  }
}

function nameKeys(name: string): string[] {
  const keys = [name];
  for (let dot = name.indexOf('.'); dot >= 0; dot = name.indexOf('.', dot + 1)) keys.push(name.slice(dot));
  return keys;
}
