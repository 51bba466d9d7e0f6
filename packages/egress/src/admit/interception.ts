import type { Authority } from '../certificates/authority.js';
import { findEndpoint, type Endpoint } from '../endpoints.js';
import type { Secret } from '../options.js';
import { invalid, RuleError } from '../rules/error.js';
import { parseAuthority } from '../rules/host.js';
import { exactHost, formatHostPattern } from '../rules/pattern.js';
import type { CompiledPolicy } from '../rules/policy.js';
import { printable } from '../rules/printable.js';
import type { Target } from '../rules/target.js';

/** Which hosts have their TLS ended here. The CA is limited to them, so the set is fixed at the start. */
export class Interception {
  readonly #secrets: (Secret & { target: Target })[];
  readonly #endpoints: Endpoint[];
  /** Hosts, and `*.name` for subdomains. */
  readonly #covered: Set<string>;
  #authority: Promise<Authority> | undefined;

  constructor(policy: CompiledPolicy, secrets: Secret[], endpoints: Endpoint[] = []) {
    this.#endpoints = endpoints.filter(
      ({ url }) => !policy.skipsInterception({ protocol: 'tcp', host: new URL(url).hostname, port: 443 }),
    );
    this.#secrets = secrets.map(checkSecret).filter(({ target }) => !policy.skipsInterception(target));
    this.#covered = new Set([
      ...this.#secrets.map(({ target }) => target.host),
      ...this.#endpoints.map(({ url }) => new URL(url).hostname),
      ...hostsWithPathRules(policy).keys(),
    ]);
  }

  get isNeeded(): boolean {
    return this.#covered.size > 0;
  }

  get secretHosts(): Set<string> {
    return new Set(this.#secrets.map(({ target }) => target.host));
  }

  authority(): Promise<Authority> {
    return (this.#authority ??= import('../certificates/authority.js').then(
      ({ Authority }) => new Authority([...this.#covered]),
    ));
  }

  /** Port 80 counts with 443: it is the same service, which must get no foreign credential either. */
  secretsFor({ host, port }: Target, secure: boolean): Secret[] {
    const samePort = (own: number) => own === port || (!secure && own === 443 && port === 80);
    return this.#secrets.filter(({ target }) => target.host === host && samePort(target.port));
  }

  /** The host of a placeholder that these texts hold, and that is none of the request's `own`. */
  findStrayPlaceholder(texts: string[], own: Secret[]): string | undefined {
    const holds = (text: string, { placeholder, isPlaceholder }: Secret) =>
      text.includes(placeholder) || isPlaceholder?.(text.slice(text.lastIndexOf(' ') + 1));
    const others = texts.filter((text) => !own.some((secret) => holds(text, secret)));
    return this.#secrets.find((secret) => others.some((text) => holds(text, secret)))?.target.host;
  }

  endpointFor(target: Target): Endpoint | undefined {
    return findEndpoint(this.#endpoints, target);
  }

  covers(host: string): boolean {
    const labels = host.split('.');
    const parents = labels.slice(1).map((_, index) => `*.${labels.slice(index + 1).join('.')}`);
    return [host, ...parents].some((name) => this.#covered.has(name));
  }

  assertCovers(policy: CompiledPolicy): void {
    for (const [host, rule] of hostsWithPathRules(policy)) {
      if (this.covers(host)) continue;
      throw new RuleError(
        `The path rule "${rule}" cannot be added now, because this run's certificate authority does not ` +
          `cover ${host}: restart with the rule, or name the whole host.`,
      );
    }
  }
}

/** The hosts whose path rules are in force and may lie behind TLS, each with one of those rules. */
function hostsWithPathRules(policy: CompiledPolicy): Map<string, string> {
  const hosts = new Map<string, string>();
  for (const rule of policy.pathRules()) {
    const name = exactHost(rule.host) ?? formatHostPattern(rule.host);
    const ports = rule.ports === 'any' ? [0] : rule.ports.filter((port) => port !== 80);
    // As a host, `*.name` stands for the subdomains that no other rule names.
    if (ports.some((port) => policy.limitsPaths({ protocol: 'tcp', host: name, port }))) {
      hosts.set(name, rule.text);
    }
  }
  return hosts;
}

function checkSecret(secret: Secret): Secret & { target: Target } {
  const server = parseAuthority(secret.host, 443);
  if (!server) {
    throw invalid('host for a secret', secret.host, 'write one exact host, such as api.example.com');
  }
  const value = secret.value.trim();
  const header = (secret.header ?? 'authorization').toLowerCase();
  if (!/^[ -~]+$/.test(value) || !secret.placeholder) {
    throw new RuleError(
      `The secret for ${printable(secret.host)} must be one line of ASCII, with a placeholder.`,
    );
  }
  if (!/^[\w-]+$/.test(header)) {
    throw invalid('header for a secret', header, 'write a name such as x-api-key');
  }
  return { ...secret, value, header, target: { protocol: 'tcp', ...server } };
}
