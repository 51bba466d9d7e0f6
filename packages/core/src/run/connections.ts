import { connect, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { relay, type Egress, type RuleEntry } from '@sbx/egress';
import { descriptorsError, isShortOfDescriptors, SHORT_OF_DESCRIPTORS } from '#egress/descriptors.js';
import { errnoOf, SbxError } from '../text/errors.js';
import type { Plan } from '../model/plan.js';
import type { PublishedPort } from '../state/published-ports.js';
import { CapturedPorts } from './capture.js';
import { PublishedPorts } from './published-ports.js';
import { loopbackAdvice } from './refusals.js';
import type { Sandbox } from '../model/sandbox.js';

const MAX_FORWARDED = 2048;
const OUT_OF_DESCRIPTORS = `forwarded connections are refused: ${SHORT_OF_DESCRIPTORS}.`;

/** Every way in and out of a sandbox's network: the proxy, capture, host ports and published ports. */
export class Connections {
  readonly captured?: CapturedPorts;
  readonly #plan: Plan;
  readonly #sandbox: Sandbox;
  readonly #egress: Egress;
  readonly #notify: (message: string) => void;
  readonly #hostPorts = new Set<number>();
  readonly #published: PublishedPorts;
  readonly #forwarded = new Set<Duplex>();
  readonly #told = new Set<string>();
  #publishesAll = false;

  constructor(plan: Plan, sandbox: Sandbox, egress: Egress, notify: (message: string) => void) {
    this.#plan = plan;
    this.#sandbox = sandbox;
    this.#egress = egress;
    this.#notify = notify;
    this.#published = new PublishedPorts(plan.runFolder, (socket, port) =>
      this.#forward(socket, () => sandbox.connect(port)),
    );
    const { capture, published, hostPorts } = plan.policy;
    // A host port's listener is on loopback, and clashes only with one that takes all addresses.
    const reserved = [
      plan.proxyPort,
      ...[...published, ...hostPorts.filter(({ port }) => port < 1024)].map(({ port }) => port),
    ];
    if (capture && 'listen' in sandbox.capture) {
      this.captured = new CapturedPorts(sandbox.capture, egress, reserved, notify);
    }
  }

  /** Returns notes on what works only in part. */
  async open(): Promise<string[]> {
    const { proxyPort, policy } = this.#plan;
    const [notes] = await Promise.all([
      this.extend(
        policy.network.allow,
        policy.hostPorts.map(({ port }) => port),
      ),
      this.#sandbox.serve(proxyPort, (socket) => this.#egress.acceptProxy(socket)),
      this.captured?.startResolver(),
      ...policy.published.map(({ port, hostPort }) => this.publish(port, hostPort)),
    ]);
    if (policy.publishesAll) this.publishAll();
    this.#sandbox.watchRefusedPorts?.((port, address) => {
      if (address) this.#egress.reportClosedPort(address, port);
    });
    return [...this.#noteMissingCapture(), ...notes];
  }

  #noteMissingCapture(): string[] {
    const { capture } = this.#sandbox;
    const { policy } = this.#plan;
    if (!('refusal' in capture) || !policy.capture || policy.quiet) return [];
    return [
      `capture is off (${capture.refusal}), so programs that ignore the proxy, such as ssh, have no network.`,
    ];
  }

  async extend(allow: RuleEntry[], hostPorts: number[]): Promise<string[]> {
    await Promise.all(
      hostPorts.filter((port) => !this.#hostPorts.has(port)).map((port) => this.#showHostPort(port)),
    );
    const local = allow.flatMap(({ rule }) => /^(?:localhost|127\.0\.0\.1):(\d+)$/.exec(rule)?.[1] ?? []);
    const notes = local.map(
      (port) => `clients skip the proxy for localhost. ${loopbackAdvice(Number(port))}`,
    );
    return [...notes, ...(await this.#capture(allow))];
  }

  async #capture(allow: RuleEntry[]): Promise<string[]> {
    if (this.captured) return this.captured.add(allow);
    const why = 'refusal' in this.#sandbox.capture ? this.#sandbox.capture.refusal : '--no-capture';
    return allow
      .filter(({ rule }) => rule.startsWith('udp://'))
      .map(({ rule }) => `${rule} relays nothing without capture (${why}).`);
  }

  close(): void {
    this.#published.close();
    for (const socket of this.#forwarded) socket.destroy();
  }

  async #showHostPort(port: number): Promise<void> {
    // Some servers, Vite among them, listen on ::1 alone.
    const dial = (): Promise<Duplex> =>
      connectTo('127.0.0.1', port).catch((error: unknown) =>
        errnoOf(error) === 'EMFILE' ? Promise.reject(error) : connectTo('::1', port),
      );
    const { proxiedAs } = this.#plan.policy.hostPorts.find((grant) => grant.port === port) ?? {};
    const accept = (socket: Duplex): void =>
      proxiedAs
        ? this.#egress.acceptFor(socket, proxiedAs, port)
        : this.#forward(socket, dial, `nothing listens on the host's port ${port}. Start the server there.`);
    await this.#sandbox.serve(port, accept, { bothFamilies: true }).catch((error: unknown) => {
      if (!errnoOf(error)) throw error;
      throw new SbxError(
        'setup-failed',
        `--host-port: cannot listen on ${port} inside (${errnoOf(error)}). Use a free port from 1024 up.`,
      );
    });
    this.#hostPorts.add(port);
  }

  /** Shows a port inside on the host's loopback, also during the run. Returns its address there. */
  publish(port: number, hostPort = port): Promise<string> {
    return this.#published.add(port, hostPort);
  }

  /** Publishes each server inside, from now on. */
  publishAll(): void {
    if (!this.#publishesAll) this.#published.follow(() => this.#listServers(), this.#notify);
    this.#publishesAll = true;
  }

  listPublished(): PublishedPort[] {
    return this.#published.list();
  }

  /** Servers inside cannot listen below 1024, so the listeners there are sbx's own. */
  async #listServers(): Promise<number[]> {
    const ports = await this.#sandbox.listListeningPorts();
    const own = [this.#plan.proxyPort, ...this.#hostPorts];
    return ports.filter((port) => port >= 1024 && !own.includes(port));
  }

  #forward(client: Duplex, dial: () => Promise<Duplex>, whenRefused?: string): void {
    const track = (socket: Duplex): Duplex => {
      this.#forwarded.add(socket);
      return socket.on('error', () => {}).on('close', () => this.#forwarded.delete(socket));
    };
    const refuse = (message?: string): void => {
      client.destroy();
      if (message && !this.#told.has(message)) this.#notify(message);
      if (message) this.#told.add(message);
    };
    track(client);
    if (this.#forwarded.size > 2 * MAX_FORWARDED) {
      return refuse(`over ${MAX_FORWARDED} forwarded connections are open, so more are refused.`);
    }
    if (isShortOfDescriptors()) return refuse(OUT_OF_DESCRIPTORS);
    dial().then(
      (server) => (client.destroyed ? server.destroy() : relay(client, track(server))),
      (error: unknown) => refuse(errnoOf(error) === 'EMFILE' ? OUT_OF_DESCRIPTORS : whenRefused),
    );
  }
}

const connectTo = (host: string, port: number): Promise<Socket> =>
  new Promise((resolve, reject) => {
    const socket = connect({ host, port, allowHalfOpen: true, noDelay: true }, () => resolve(socket)).on(
      'error',
      reject,
    );
    // Node takes the descriptor on the next tick.
    process.nextTick(() => {
      if (isShortOfDescriptors()) socket.destroy(descriptorsError());
    });
  });
