import type { Socket } from 'node:net';
import type { Gate } from '../admit/gate.js';
import { outcomeOf, Refusal, type Outcome } from '../admit/outcome.js';
import { isAddress } from '../rules/address.js';
import type { Verdict } from '../rules/decision.js';
import type { Target } from '../rules/target.js';
import { requestTunnel } from './chain.js';
import { ProxySettings, type HostProxy } from './proxy-settings.js';
import { raceAddresses, type Owner } from './race.js';
import { Resolver, systemLookup } from './resolver.js';
import type { Verifier } from './verify.js';

/** An allowed target, and the only places that may be dialled for it. */
export interface Route {
  target: Target;
  verdict: Verdict;
  /** Each has passed the guard. With a proxy there may be none. */
  addresses: string[];
  proxy?: HostProxy;
}

export interface Dialled {
  socket: Socket;
  /** Unknown when the host's proxy chose it. */
  address?: string;
}

/** Takes a target through the rules, the resolver and the guard, and dials what has passed. */
export class Router {
  readonly #gate: Gate;
  readonly #resolver: Resolver;
  readonly #proxies: ProxySettings;
  #verifier: Promise<Verifier> | undefined;

  constructor(gate: Gate) {
    this.#gate = gate;
    this.#resolver = new Resolver(gate);
    this.#proxies = new ProxySettings(gate.environment);
  }

  /** Throws a `Refusal` unless the rules allow the target. */
  judge(target: Target): Verdict {
    if (this.#gate.pool?.contains(target.host)) throw new Refusal({ action: 'deny', reason: 'not-listed' });
    const verdict = this.#gate.policy.decide(target);
    if (verdict.action === 'deny') throw new Refusal(verdict);
    return verdict;
  }

  /** A refused name is never looked up. `plain` is for HTTP without TLS, which has its own proxy. */
  async find(target: Target, plain = target.port === 80): Promise<Route> {
    const answer = this.#askAboutUnlisted(target);
    if (answer) await answer;
    const { policy } = this.#gate;
    let verdict = this.judge(target);
    const proxy = target.protocol === 'tcp' ? this.#proxies.choose(target, plain) : undefined;
    let found = [target.host];
    if (!isAddress(target.host)) {
      found = await (proxy
        ? this.#resolver.resolveIfKnown(target.host)
        : this.#resolver.resolve(target.host));
      if (this.#gate.policy !== policy) verdict = this.judge(target);
    }
    const addresses = found.filter((address) => !this.#guard(target, address));
    // A proxy picks the address itself, so one refused address refuses the name.
    const refused = addresses.length < found.length && (proxy || addresses.length === 0);
    if (refused) throw new Refusal(this.recheck({ target, addresses: found })!);
    return { target, verdict, addresses, proxy: addresses.some(isLoopback) ? undefined : proxy };
  }

  /** The refusal that the current rules give a route found earlier, if any. */
  recheck({ target, addresses }: Pick<Route, 'target' | 'addresses'>): Outcome | undefined {
    const verdict = this.#gate.policy.decide(target);
    if (verdict.action === 'deny') return verdict;
    return addresses.map((address) => this.#guard(target, address)).find(Boolean);
  }

  /** A byte stream to the route's server. */
  async dial({ target, addresses, proxy, verdict }: Route, owner: Owner): Promise<Dialled> {
    const { limits } = this.#gate;
    try {
      if (!proxy) {
        return await raceAddresses(addresses, target.port, { owner, timeLimit: limits.connectTime });
      }
      const socket = await this.dialProxy(proxy, owner);
      await requestTunnel(socket, proxy, target, { owner, limits });
      return { socket };
    } catch (error) {
      throw new Refusal({ ...outcomeOf(error, 'connect-failed'), entry: verdict.entry });
    }
  }

  /** The same with TLS, to a server that has proved its name. */
  async dialTls(route: Route, owner: Owner): Promise<Dialled> {
    const { socket, address } = await this.dial(route, owner);
    return { socket: await this.startTls(socket, route.target.host, owner), address };
  }

  /** The user chose this proxy, so the guard does not apply to its address. */
  async dialProxy({ host, port, secure }: HostProxy, owner: Owner): Promise<Socket> {
    const { limits, overrides } = this.#gate;
    const connectToProxy = async () => {
      const addresses = isAddress(host) ? [host] : await (overrides.lookup ?? systemLookup)(host);
      const { socket } = await raceAddresses(addresses, port, { owner, timeLimit: limits.connectTime });
      return secure ? this.startTls(socket, host, owner) : socket;
    };
    return connectToProxy().catch((error: unknown) => {
      const outcome = outcomeOf(error, 'connect-failed');
      throw new Refusal({ ...outcome, detail: `the host's proxy ${host}:${port}: ${outcome.detail}` });
    });
  }

  /** Starts TLS on a dialled socket and verifies that the server is `host`. */
  async startTls(socket: Socket, host: string, owner: Owner): Promise<Socket> {
    return (await this.loadVerifier())(socket, host, { owner, timeLimit: this.#gate.limits.connectTime });
  }

  loadVerifier(): Promise<Verifier> {
    const { environment } = this.#gate;
    return (this.#verifier ??= import('./verify.js').then(({ createVerifier }) =>
      createVerifier(environment),
    ));
  }

  #askAboutUnlisted(target: Target): Promise<void> | undefined {
    const { protocol, host, port } = target;
    if (protocol !== 'tcp' || this.#gate.pool?.contains(host)) return undefined;
    const verdict = this.#gate.policy.decide(target);
    // A rule for an address also opens the guard for it.
    if (verdict.action === 'allow' || (isAddress(host) && this.#guard(target, host))) return undefined;
    return this.#gate.askAboutUnlisted({ protocol, host, port }, verdict);
  }

  #guard(target: Target, address: string): Outcome | undefined {
    const verdict = this.#gate.policy.refuseAddress(target, address, this.#resolver.isOwn(address));
    return verdict && { ...verdict, address };
  }
}

const isLoopback = (address: string) => address === '::1' || address.startsWith('127.');
