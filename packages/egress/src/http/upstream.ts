import type { Socket } from 'node:net';
import type { Client as UndiciClient, Dispatcher } from 'undici';
import type { Owner } from '../dial/race.js';
import type { Route, Router } from '../dial/router.js';
import { formatAuthority } from '../rules/host.js';
import type { Header } from './headers.js';
import type { OutgoingHead } from './outgoing.js';
import type { Head } from './request.js';
import { Client } from './undici-client.js';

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
  readonly #client: UndiciClient;

  constructor(router: Router, route: Route, secure: boolean, owner: Owner) {
    const { host, port } = route.target;
    this.route = route;
    this.#owner = owner;
    this.#secure = secure;
    this.#origin = `${secure ? 'https' : 'http'}://${formatAuthority(host, port, secure ? 443 : 80)}`;
    this.#client = new Client(this.#origin, {
      // A model can take minutes to answer, so time-outs are left to the client.
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveTimeout: 30_000,
      maxHeaderSize: 256 * 1024,
      connect: (_options, done) => {
        this.#connect(router, this.#owner).then(
          (socket) => done(null, socket),
          (error: Error) => done(error, null),
        );
      },
    });
  }

  /** The host's proxy takes plain HTTP as absolute-form requests, not through a tunnel. */
  get plainProxy(): Route['proxy'] {
    return this.#secure ? undefined : this.route.proxy;
  }

  /** Whether it is open, between requests, and bound to no client. */
  get isReusable(): boolean {
    const { connected, size } = this.#client.stats;
    return this.#secure && connected && size === 0 && !this.#carriesLogin;
  }

  /** Whether it leads where the route does, through the same proxy or to an address that the route has checked. */
  follows({ target, addresses, proxy }: Route): boolean {
    const own = this.route;
    if (target.host !== own.target.host || target.port !== own.target.port || proxy !== own.proxy) {
      return false;
    }
    return proxy !== undefined || addresses.includes(this.address ?? '');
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

  send(
    { path, headers }: Pick<OutgoingHead, 'path' | 'headers'>,
    options: Pick<Dispatcher.DispatchOptions, 'method' | 'body' | 'upgrade'>,
    handler: Dispatcher.DispatchHandler,
  ): void {
    this.#carriesLogin ||= headers.some(logsConnectionIn);
    const proxy = this.plainProxy;
    const credentials = proxy?.authorization ? ['proxy-authorization', proxy.authorization] : [];
    this.#client.dispatch(
      { ...options, path: proxy ? this.#origin + path : path, headers: [...headers.flat(), ...credentials] },
      handler,
    );
  }

  close(): void {
    this.#client.destroy().catch(() => {});
  }

  async #connect(router: Router, owner: Owner): Promise<Socket> {
    if (this.plainProxy) return router.dialProxy(this.plainProxy, owner);
    const { socket, address } = await router.dial(this.route, owner);
    this.address = address;
    return this.#secure ? router.startTls(socket, this.route.target.host, owner) : socket;
  }
}
