import { isAddress } from './address.js';
import type { NetworkPolicy, Verdict } from './decision.js';
import { classifyAddress } from './guard.js';
import { deny, hasPathRules, judgeConnection, judgeRequest, type Matches } from './judge.js';
import type { Rule } from './rule.js';
import { RuleTable, type Row } from './table.js';
import type { Target } from './target.js';

/** Parses and indexes a policy, or throws a `RuleError`. `noIntercept` is as for `createEgress`. */
export function compilePolicy(
  policy: NetworkPolicy,
  options: { noIntercept?: string[] } = {},
): Pick<CompiledPolicy, 'decide'> {
  return new CompiledPolicy(policy, options.noIntercept);
}

/** Every decision that the rules make. Nothing here touches the network. */
export class CompiledPolicy {
  readonly #allow: RuleTable;
  readonly #deny: RuleTable;
  readonly #exclude: RuleTable;
  readonly #noIntercept: RuleTable;

  constructor(policy: NetworkPolicy, noIntercept: string[] = []) {
    this.#allow = new RuleTable(policy.allow);
    this.#deny = new RuleTable(policy.deny);
    this.#exclude = new RuleTable(policy.exclude);
    this.#noIntercept = new RuleTable(noIntercept.map((rule) => ({ rule, source: 'noIntercept' })));
  }

  readonly decide = (target: Target): Verdict => {
    const literal = isAddress(target.host);
    if (literal && classifyAddress(target.host) === 'forbidden') return deny('forbidden-address');
    const matches = this.#match(target);
    const verdict = judgeConnection(matches);
    if (verdict.reason === 'not-listed') return this.#nearMiss(target) ?? verdict;
    if (verdict.action === 'deny') return verdict;
    const guarded = literal && this.refuseAddress(target, target.host);
    if (guarded) return guarded;
    return target.path !== undefined && hasPathRules(matches) ? judgeRequest(matches, target) : verdict;
  };

  /** The guard: why an allowed target may not be dialled at `address`, if it may not. */
  refuseAddress(target: Target, address: string, isOwnAddress = false): Verdict | undefined {
    const kind = classifyAddress(address);
    if (kind === 'forbidden') return deny('forbidden-address');
    const resolved = this.#match({ protocol: target.protocol, host: address, port: target.port });
    const denial = resolved.deny.find((row) => row.path === undefined);
    if (denial) return deny('denied', denial);
    if (kind === 'public' && !isOwnAddress) return undefined;
    const optedIn =
      resolved.allow.some((row) => row.host.kind === 'address') ||
      this.#match(target).allow.some((row) => row.entry.private);
    return optedIn ? undefined : deny('private-address');
  }

  /** Whether a name may be looked up: it may if any of its ports is allowed. */
  decideName(host: string): Verdict {
    for (const { protocol, ports } of this.#allow.covering(host)) {
      // Port 0 stands for the ports that no rule names.
      for (const port of ports === 'any' ? [0] : ports) {
        const verdict = this.decide({ protocol, host, port });
        if (verdict.action === 'allow') return verdict;
      }
    }
    return this.decide({ protocol: 'tcp', host, port: 443 });
  }

  limitsPaths(target: Target): boolean {
    return hasPathRules(this.#match(target));
  }

  skipsInterception(target: Target): boolean {
    return this.#noIntercept.covering(target.host).some((row) => blocksPort(row, target));
  }

  pathRules(): Rule[] {
    return [this.#allow, this.#deny, this.#exclude].flatMap(({ rows }) => rows.filter((row) => row.path));
  }

  #match(target: Target): Matches {
    const pathsUnseen = this.skipsInterception(target);
    const select = (table: RuleTable, covers: typeof hasPort) => {
      const rows = table.covering(target.host).filter((row) => covers(row, target));
      return pathsUnseen ? rows.map((row) => ({ ...row, methods: undefined, path: undefined })) : rows;
    };
    return {
      allow: select(this.#allow, hasPort),
      deny: select(this.#deny, blocksPort),
      exclude: select(this.#exclude, blocksPort),
    };
  }

  #nearMiss(target: Target): Verdict | undefined {
    const wildcard = this.#allow.below(target.host).find((row) => hasPort(row, target));
    if (wildcard) return deny('bare-name', wildcard);
    const [otherPort] = this.#allow.covering(target.host);
    return otherPort && deny('port-not-listed', otherPort);
  }
}

function hasPort({ protocol, ports }: Row, target: Target): boolean {
  return protocol === target.protocol && (ports === 'any' || ports.includes(target.port));
}

/** A blocking rule with no port covers all ports or, if it has a path, ports 80 and 443. */
function blocksPort(row: Row, target: Target): boolean {
  if (!row.portless) return hasPort(row, target);
  return row.path === undefined || (target.protocol === 'tcp' && [80, 443].includes(target.port));
}
