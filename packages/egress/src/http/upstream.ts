import { request, type ClientRequest } from 'node:http';
import type { Socket } from 'node:net';
import { Readable } from 'node:stream';
import { couldDial } from '../dial/could-dial.js';
import type { Owner } from '../dial/race.js';
import type { Route, Router } from '../dial/router.js';
import { formatAuthority } from '../rules/host.js';
import { DiallingAgent } from './dialling-agent.js';
import type { EarlyConnections } from './early-connections.js';
import type { Header } from './headers.js';
import type { OutgoingHead } from './outgoing.js';
import type { Head } from './request.js';
import { frameBody, type Body } from './request-body.js';

const MAX_REPLY_HEAD_BYTES = 256 * 1024;

/** These schemes authenticate the connection, and so every later request on it. */
const logsConnectionIn = ([name, value]: Header): boolean =>
  /^authorization$/i.test(name) && /^(ntlm|negotiate)\b/i.test(value);

/** A connection to one server, for one client at a time, redialled along the same checked route when it drops. */
export class Upstream {
  route: Route;
  /** The address last dialled. */
  address: string | undefined;
  #owner: Owner;
  #carriesLogin = false;
  readonly #secure: boolean;
  readonly #origin: string;
  readonly #agent: DiallingAgent;

  constructor(router: Router, route: Route, secure: boolean, owner: Owner, early?: EarlyConnections) {
    const { host, port } = route.target;
    this.route = route;
    this.#owner = owner;
    this.#secure = secure;
    this.#origin = `${secure ? 'https' : 'http'}://${formatAuthority(host, port, secure ? 443 : 80)}`;
    this.#agent = new DiallingAgent(() => this.#connect(router, this.#owner, early));
  }

  /** The host's proxy takes plain HTTP as absolute-form requests, not through a tunnel. */
  get plainProxy(): Route['proxy'] {
    return this.#secure ? undefined : this.route.proxy;
  }

  /** Whether it is open, between requests, and bound to no client. */
  get isReusable(): boolean {
    return this.#secure && this.#agent.isIdle && !this.#carriesLogin;
  }

  /** Whether it leads where the route does, through the same proxy or to an address that the route has checked. */
  follows(route: Route): boolean {
    return couldDial(route, { ...this.route, addresses: [this.address ?? ''] });
  }

  handOver(route: Route, owner: Owner): this {
    this.route = route;
    this.#owner = owner;
    return this;
  }

  serves({ target, secure }: Head): boolean {
    return (
      secure === this.#secure &&
      target.host === this.route.target.host &&
      target.port === this.route.target.port
    );
  }

  /** The caller listens for `response`, `upgrade` and `error`. Nothing is written before `socket`. */
  send(
    { path, headers }: Pick<OutgoingHead, 'path' | 'headers'>,
    { method, body, isWebSocket = false }: { method: string; body: Body; isWebSocket?: boolean },
  ): ClientRequest {
    this.#carriesLogin ||= headers.some(logsConnectionIn);
    const proxy = this.plainProxy;
    const all = frameBody(headers, method, body);
    if (proxy?.authorization) all.push(['proxy-authorization', proxy.authorization]);
    if (isWebSocket) all.push(['connection', 'upgrade'], ['upgrade', 'websocket']);
    const sending = request({
      agent: this.#agent,
      method,
      path: proxy ? this.#origin + path : path,
      headers: all.flat(),
      insecureHTTPParser: false,
      maxHeaderSize: MAX_REPLY_HEAD_BYTES,
    });
    // With a count limit, Node drops the headers beyond it silently.
    sending.maxHeadersCount = 0;
    if (!(body instanceof Readable)) return sending.end(body ?? undefined);
    // A server may answer before it has the whole body, and then read no more.
    sending.once('response', (reply) => reply.once('end', () => sending.writableEnded || sending.destroy()));
    return body.pipe(sending).once('close', () => body.destroy());
  }

  close(): void {
    this.#agent.destroy();
  }

  async #connect(router: Router, owner: Owner, early?: EarlyConnections): Promise<Socket> {
    if (this.plainProxy) return router.dialProxy(this.plainProxy, owner);
    const { socket, address } = this.#secure
      ? await (early?.take(this.route) ?? router.dialTls(this.route, owner))
      : await router.dial(this.route, owner);
    this.address = address;
    return socket;
  }
}
