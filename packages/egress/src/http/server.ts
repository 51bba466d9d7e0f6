import { createServer, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { handshakeTooSlow, headTooLarge } from '../admit/limit-refusals.js';
import { outcomeOf, refusal, type Refusal } from '../admit/outcome.js';
import type { Route } from '../dial/router.js';
import type { Services } from '../services.js';
import { connectReply, connectTarget } from '../proxy/connect.js';
import { sendAndClose } from '../proxy/refusal.js';
import type { Target } from '../rules/target.js';
import { isPlainSocket } from '../tunnel/onread.js';
import { openTunnel } from '../tunnel/tunnel.js';
import { EarlyConnections } from './early-connections.js';
import { IdleUpstreams } from './idle-upstreams.js';
import { ClientRequest } from './request.js';
import { Session } from './session.js';
import { TlsTerminator } from './terminate.js';

/** Node's HTTP parser, fed with connections that were accepted elsewhere. It never listens. */
export class HttpServer {
  readonly #services: Services;
  readonly #sessions = new WeakMap<Duplex, Session>();
  readonly #silent = new WeakSet<Duplex>();
  readonly #terminator: TlsTerminator;
  readonly #upstreams: { idle: IdleUpstreams; early: EarlyConnections };
  readonly #server;

  constructor(services: Services) {
    const { limits, sockets } = services.gate;
    this.#services = services;
    this.#terminator = new TlsTerminator(services.gate);
    this.#upstreams = { idle: new IdleUpstreams(services.gate), early: new EarlyConnections(services) };
    this.#server = createServer({
      IncomingMessage: ClientRequest,
      insecureHTTPParser: false,
      requireHostHeader: false,
      maxHeaderSize: limits.headBytes,
      headersTimeout: limits.handshakeTime,
      connectionsCheckingInterval: Math.ceil(limits.handshakeTime / 10),
      requestTimeout: 0,
      keepAliveTimeout: 0,
    });
    // With a count limit, Node drops the headers beyond it silently, including framing headers.
    Object.assign(this.#server, { httpAllowHalfOpen: true, maxHeadersCount: 0 });
    this.#server
      .on('request', (request, response) => this.#sessionOf(request.socket).enqueue(request, () => response))
      .on('upgrade', (request, client, early) => this.#upgrade(request, client, early))
      .on('connect', (request, client, early) => this.#connect(request, client, early))
      .on('clientError', (error, client) => this.#clientError(error, client));
    // Node starts the clock behind headersTimeout at this event.
    this.#server.emit('listening');
    sockets.onClose(() => this.#server.close());
  }

  /** Serves absolute-form requests. */
  serveProxy(client: Duplex): void {
    disableBatchedWrites(client);
    this.#attach(client);
  }

  /** Call it when a tunnel opens. One to a host that has a secret is nearly sure to carry an HTTPS request. */
  expect(client: Duplex, route: Route): void {
    const { idle, early } = this.#upstreams;
    if (this.#hasTlsSecret(route.target) && !idle.has(route)) early.open(route, client);
  }

  /** Connects to such a host before any tunnel opens: twice, since an agent often opens two at once. */
  async dialAhead(target: Target): Promise<void> {
    if (!this.#hasTlsSecret(target)) return;
    const { gate, router } = this.#services;
    // Left to `find`, an unlisted host would lead to a question that no client has raised.
    router.judge(target);
    const route = await router.find(target);
    gate.record(target, { ...route.verdict, inspected: true, detail: 'dialled ahead' });
    this.#upstreams.early.openAhead(route);
    this.#upstreams.early.openAhead(route);
  }

  /** Serves the requests inside a tunnel, in its server's place. */
  async serveTunnel(client: Duplex, route: Route, secure: boolean): Promise<void> {
    disableBatchedWrites(client);
    const inner = secure ? await this.#terminator.terminate(client, route.target.host) : client;
    if (inner) this.#attach(inner, { route, secure });
  }

  /** Makes the certificates of the hosts that have secrets. */
  async warmUp(): Promise<void> {
    for (const host of this.#services.gate.interception.secretHosts) await this.#terminator.warmUp(host);
  }

  #hasTlsSecret(target: Target): boolean {
    const secrets = this.#services.gate.interception.secretsFor(target, true);
    return target.port !== 80 && secrets.some(({ overHttp }) => !overHttp);
  }

  #attach(client: Duplex, tunnel?: { route: Route; secure: boolean }): void {
    if (client.destroyed) return;
    this.#sessions.set(client, new Session(this.#services, this.#upstreams, client, tunnel));
    this.#server.emit('connection', client);
    // A 'data' listener keeps the parser from reading the handle itself, ahead of the bytes put back.
    client.on('data', ignore).resume();
    this.#silent.add(client.prependOnceListener('data', () => this.#silent.delete(client)));
  }

  #upgrade(request: ClientRequest, client: Duplex, early: Buffer): void {
    this.#takeOver(client, early).enqueue(request, () => {
      const response = new ServerResponse(request);
      response.shouldKeepAlive = false;
      response.assignSocket(client as Socket);
      client.on('drain', () => response.emit('drain'));
      return response.once('finish', () => sendAndClose(client, ''));
    });
  }

  /** A client may follow plain requests with a CONNECT on the same connection. */
  #connect(request: ClientRequest, client: Duplex, early: Buffer): void {
    const session = this.#takeOver(client, early);
    try {
      if (session.origin || session.isBusy) throw refusal('bad-request', 'CONNECT is out of place here');
      const target = connectTarget(request.url ?? '');
      openTunnel(this.#services, client, target, connectReply(client)).catch(() => client.destroy());
    } catch (error) {
      session.fail(outcomeOf(error, 'bad-request'));
    }
  }

  #takeOver(client: Duplex, early: Buffer): Session {
    client.off('data', ignore).pause();
    if (early.length > 0) client.unshift(early);
    const session = this.#sessionOf(client);
    session.release();
    return session;
  }

  #clientError({ code = '' }: NodeJS.ErrnoException, client: Duplex): void {
    const { limits } = this.#services.gate;
    const fail = ({ outcome }: Refusal) => this.#sessionOf(client).fail(outcome);
    // Clients open spare connections that they never use, so this is not logged as a refusal.
    if (this.#silent.has(client)) client.destroy();
    else if (code === 'HPE_HEADER_OVERFLOW') fail(headTooLarge(limits));
    else if (code === 'ERR_HTTP_REQUEST_TIMEOUT') fail(handshakeTooSlow(limits));
    // A client that stops in mid-request has cancelled it.
    else if (code.startsWith('HPE_') && code !== 'HPE_INVALID_EOF_STATE') fail(refusal('bad-request', code));
    else client.destroy();
  }

  #sessionOf(client: Duplex): Session {
    return this.#sessions.get(client)!;
  }
}

/**
 * Node's HTTP server ends a reply with an empty chunk. Given a batch that ends so, an HTTP/2 stream frees
 * the batch before sending it, and the client gets whatever is then in that memory (seen on Node 20).
 */
function disableBatchedWrites(client: Duplex): void {
  if (!isPlainSocket(client)) Object.assign(client, { _writev: null });
}

function ignore(): void {}
