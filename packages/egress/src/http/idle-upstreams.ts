import type { Gate } from '../admit/gate.js';
import type { Route } from '../dial/router.js';
import type { CompiledPolicy } from '../rules/policy.js';
import type { Upstream } from './upstream.js';

const MAX_IDLE = 16;

interface Idle {
  policy: CompiledPolicy;
  timer: NodeJS.Timeout;
}

/** TLS connections to servers whose clients have left, kept briefly for the next client of the same host and port. */
export class IdleUpstreams {
  readonly #gate: Gate;
  readonly #idle = new Map<Upstream, Idle>();
  #isClosed = false;

  constructor(gate: Gate) {
    this.#gate = gate;
    gate.sockets.onClose(() => {
      this.#isClosed = true;
      for (const upstream of this.#idle.keys()) this.#remove(upstream).close();
    });
  }

  /** Closes the connection if it cannot serve another client. */
  keep(upstream: Upstream): void {
    if (this.#isClosed || !upstream.isReusable || this.#idle.size >= MAX_IDLE) return upstream.close();
    const { policy, limits } = this.#gate;
    const timer = setTimeout(() => this.#remove(upstream).close(), limits.upstreamIdleTime).unref();
    this.#idle.set(upstream, { policy, timer });
  }

  has(route: Route): boolean {
    return this.#find(route) !== undefined;
  }

  take(route: Route): Upstream | undefined {
    const upstream = this.#find(route);
    return upstream && this.#remove(upstream);
  }

  /** A connection that this route could have dialled itself, if the rules have not changed since it was kept. */
  #find(route: Route): Upstream | undefined {
    for (const [upstream, { policy }] of this.#idle) {
      if (policy === this.#gate.policy && upstream.follows(route)) return upstream;
    }
    return undefined;
  }

  #remove(upstream: Upstream): Upstream {
    clearTimeout(this.#idle.get(upstream)?.timer);
    this.#idle.delete(upstream);
    return upstream;
  }
}
