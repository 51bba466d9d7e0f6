import type { ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import type { Flow } from '../admit/gate.js';
import {
  abandonedOutcome,
  UNKNOWN_TARGET,
  outcomeOf,
  refusal,
  type Outcome,
  type Subject,
} from '../admit/outcome.js';
import type { Route } from '../dial/router.js';
import type { Services } from '../services.js';
import { describeRefusal, sendAndClose, formatRefusal } from '../proxy/refusal.js';
import { abort } from '../tunnel/relay.js';
import { forwardMetered } from '../usage/forward-metered.js';
import { answerLocally } from './answer-locally.js';
import type { EarlyConnections } from './early-connections.js';
import type { Exchange } from './exchange.js';
import type { IdleUpstreams } from './idle-upstreams.js';
import { readHead, type ClientRequest, type Head, type Origin } from './request.js';
import { Upstream } from './upstream.js';

const HALF_CLOSED_TIME = 2000;

/** One client's HTTP connection. Its requests are judged and forwarded one at a time. */
export class Session {
  readonly origin: Origin | undefined;
  readonly #services: Services;
  readonly #client: Duplex;
  readonly #idle: IdleUpstreams;
  readonly #early: EarlyConnections;
  readonly #route: Route | undefined;
  #upstream: Upstream | undefined;
  #queue = Promise.resolve();
  #waiting = 0;
  #flow: Flow | undefined;
  #failed = false;

  /** With `tunnel`, the session answers in place of that tunnel's server. */
  constructor(
    services: Services,
    { idle, early }: { idle: IdleUpstreams; early: EarlyConnections },
    client: Duplex,
    tunnel?: { route: Route; secure: boolean },
  ) {
    this.#services = services;
    this.#client = client;
    this.origin = tunnel && { target: tunnel.route.target, secure: tunnel.secure };
    this.#idle = idle;
    this.#early = early;
    this.#route = tunnel?.route;
    client.once('close', () => {
      if (this.#upstream && tunnel && !this.isBusy && !this.#failed) idle.keep(this.#upstream);
      else this.#upstream?.close();
    });
    client.once('end', this.#onEnd);
  }

  /** Hands the connection over to a tunnel or a WebSocket, which passes a half-close on. */
  release(): void {
    this.#client.off('end', this.#onEnd);
  }

  get isBusy(): boolean {
    return this.#waiting > 0;
  }

  /** `prepare` makes the response, once the replies before it are out. */
  enqueue(request: ClientRequest, prepare: () => ServerResponse): void {
    const { pipelinedRequests } = this.#services.gate.limits;
    if (this.#waiting >= pipelinedRequests) {
      return this.fail(refusal('limit', `${pipelinedRequests} pipelined requests`).outcome);
    }
    this.#waiting++;
    this.#queue = this.#queue
      .then(() => (this.#client.destroyed || this.#failed ? undefined : this.#serve(request, prepare())))
      .catch(() => void this.#client.destroy())
      .finally(() => this.#waiting--);
  }

  /** Ends a connection that can no longer be read as HTTP. */
  fail(outcome: Outcome): void {
    if (this.#failed) return;
    this.#failed = true;
    const decision = this.#services.gate.record(this.origin?.target ?? UNKNOWN_TARGET, outcome);
    // A refusal sent during another reply would be read as part of that reply.
    if (this.#flow) this.#client.destroy();
    else sendAndClose(this.#client, formatRefusal(decision, outcome));
  }

  /**
   * A client that has stopped sending may have left, or may still wait for its reply, and TCP does not
   * tell which. It counts as gone once no reply is flowing, or at once if it has ended TLS.
   */
  readonly #onEnd = (): void => {
    if (this.origin?.secure && this.#flow) this.#client.destroy();
    if (this.#client.destroyed) return;
    let seen = this.#flow?.traffic.received ?? 0;
    const timer = setInterval(() => {
      const received = this.#flow?.traffic.received ?? 0;
      if (received === seen && this.#client.writableLength === 0) this.#client.destroy();
      seen = received;
    }, HALF_CLOSED_TIME);
    this.#client.once('close', () => clearInterval(timer));
  };

  async #serve(request: ClientRequest, response: ServerResponse): Promise<void> {
    let subject: Subject = this.origin?.target ?? UNKNOWN_TARGET;
    try {
      const head = readHead(request, this.origin);
      subject = head.target;
      if (request.upgrade && head.hasBody) throw refusal('bad-request', 'an upgrade with a body');
      const endpoint = head.secure && this.#services.gate.interception.endpointFor(head.target);
      if (endpoint) return await answerLocally(this.#services, endpoint, { request, response, head });
      await this.#forward({ request, response, head, upstream: await this.#upstreamFor(head) });
    } catch (error) {
      this.#refuse(response, subject, outcomeOf(error, 'upstream-failed'));
    }
  }

  async #forward(parts: Pick<Exchange, 'request' | 'response' | 'head' | 'upstream'>): Promise<void> {
    const { gate, router } = this.#services;
    const client = this.#client;
    const { target } = parts.head;
    const verdict = router.judge(target);
    const recheck = () => router.recheck({ target, addresses: parts.upstream.route.addresses });
    const flow = (this.#flow = gate.beginFlow({ target, recheck, cut: () => client.destroy() }));
    try {
      if (client.writable) await forwardMetered(gate, { ...parts, client, verdict, flow });
    } catch (error) {
      if (client.writable) throw error;
    } finally {
      if (!client.writable && !flow.logged) gate.record(target, abandonedOutcome(verdict));
      gate.endFlow(flow);
      this.#flow = undefined;
    }
  }

  async #upstreamFor(head: Head): Promise<Upstream> {
    const { router } = this.#services;
    if (this.#route) return (this.#upstream ??= this.#openUpstream(this.#route, head.secure));
    const kept = this.#upstream;
    const isStillAllowed = ({ route }: Upstream) => !router.recheck({ ...route, target: head.target });
    if (kept?.serves(head) && isStillAllowed(kept)) return kept;
    const route = await router.find(head.target, !head.secure);
    kept?.close();
    return (this.#upstream = new Upstream(router, route, head.secure, this.#client));
  }

  #openUpstream(route: Route, secure: boolean): Upstream {
    const idle = secure ? this.#idle.take(route) : undefined;
    return (
      idle?.handOver(route, this.#client) ??
      new Upstream(this.#services.router, route, secure, this.#client, this.#early)
    );
  }

  #refuse(response: ServerResponse, subject: Subject, outcome: Outcome): void {
    const decision = this.#services.gate.record(subject, outcome);
    if (!this.#client.writable) return;
    if (response.headersSent) return abort(this.#client);
    const { status, phrase, headers, body } = describeRefusal(decision, outcome);
    if (outcome.reason === 'bad-request') {
      // After a malformed request, the start of the next one cannot be found.
      this.#failed = true;
      response.shouldKeepAlive = false;
    }
    response.writeHead(status, phrase, headers).end(body);
  }
}
