import { compilePolicy, parseRule, type Egress, type Rule, type RuleEntry } from '@sbx/egress';
import { errnoOf, messageOf } from '../text/errors.js';
import { isThisMachine } from './refusals.js';
import { ANSWER_SOURCE } from '../model/question.js';
import { RESOLVER_ADDRESS, type Capture } from '../model/sandbox.js';

// Nothing inside can listen below 1024, so a listener on all addresses there cannot clash with a server.
const FIRST_FREE_PORT = 1024;
const SSH_PORT = 22;
/** No socket can listen on every port, so these stand in for a rule's `:*`. */
const COMMON_PORTS = [22, 80, 443, 1433, 3306, 5432, 5672, 6379, 8080, 8443, 9418, 27017];

interface Served {
  entry: RuleEntry;
  rule: Rule;
  ports: number[];
}

/** Opens the sockets through which programs that ignore the proxy meet the same rules. */
export class CapturedPorts {
  /** Ports from 1024 up that are held at some address, where a server inside could want them. */
  readonly held = new Set<number>();
  readonly #capture: Capture;
  readonly #egress: Egress;
  readonly #reserved: number[];
  readonly #notify: (message: string) => void;
  readonly #served: Served[] = [];
  readonly #names = new Map<string, string>();
  readonly #opened = new Map<string, Promise<void>>();

  /** `reserved` ports belong to the sandbox's own servers. */
  constructor(capture: Capture, egress: Egress, reserved: number[], notify: (message: string) => void) {
    this.#capture = capture;
    this.#egress = egress;
    this.#reserved = reserved;
    this.#notify = notify;
  }

  async startResolver(): Promise<void> {
    await Promise.all([
      this.#capture.listen(RESOLVER_ADDRESS, 53, (socket) => this.#egress.acceptDns(socket)),
      this.#capture.bind(RESOLVER_ADDRESS, 53).then((socket) => this.#egress.serveDns(socket)),
    ]);
  }

  /** Opens what new allow rules need, and returns notes on what cannot be opened. */
  async add(entries: RuleEntry[]): Promise<string[]> {
    const added = entries.map((entry): Served => {
      const rule = parseRule(entry.rule);
      return { entry, rule, ports: rule.ports === 'any' ? COMMON_PORTS : rule.ports };
    });
    this.#served.push(...added);
    await Promise.all([
      // A lookup names no port. With a listener, ssh waits for a question about its own.
      entries.some(({ source }) => source === ANSWER_SOURCE) && this.#open('tcp', '0.0.0.0', SSH_PORT),
      ...added.map((served) => this.#openAhead(served)),
      ...[...this.#names].map(([address, host]) => this.#openFor(address, host, added)),
    ]);
    return [...new Set(added.flatMap((served) => this.#limitsOf(served)))];
  }

  /** Called before the resolver first gives out an address. */
  onAddress(address: string, host: string): Promise<void> {
    this.#names.set(address, host);
    return this.#openFor(address, host, this.#served);
  }

  async #openAhead({ rule: { host, protocol }, ports }: Served): Promise<void> {
    if (host.kind === 'address') {
      if (isThisMachine(host.address) && host.prefix > 0) return;
      const range = `${host.address}/${host.prefix}`;
      await this.#once(range, () => this.#capture.route(range));
      const anyAddress = host.address.includes(':') ? '::' : '0.0.0.0';
      const isSingle = host.prefix === (anyAddress === '::' ? 128 : 32);
      if (!isSingle && protocol === 'udp') return;
      const placeOf = (port: number): string =>
        isSingle && (protocol === 'udp' || port >= FIRST_FREE_PORT || port === 53)
          ? host.address
          : anyAddress;
      await Promise.all(ports.map((port) => this.#open(protocol, placeOf(port), port)));
    } else if (protocol === 'tcp') {
      if (host.kind === 'any') await this.#once('all', () => this.#capture.route('0.0.0.0/0'));
      await Promise.all(
        ports.filter((port) => this.#isShared(port)).map((port) => this.#open(protocol, '0.0.0.0', port)),
      );
    }
  }

  /** Other ports open at one name's address only, when it is looked up, which leaves them free on loopback. */
  async #openFor(address: string, host: string, rules: Served[]): Promise<void> {
    const wanted = rules.flatMap(({ entry, rule: { protocol }, ports }) =>
      ports
        .filter((port) => protocol === 'udp' || !this.#isShared(port))
        .filter(
          (port) =>
            compilePolicy({ allow: [entry], deny: [], exclude: [] }).decide({ protocol, host, port })
              .action === 'allow',
        )
        .map((port) => this.#open(protocol, address, port)),
    );
    await Promise.all(wanted);
  }

  #isShared(port: number): boolean {
    return port < FIRST_FREE_PORT && port !== 53;
  }

  #open(protocol: Rule['protocol'], address: string, port: number): Promise<void> {
    if (protocol === 'tcp' && this.#reserved.includes(port)) return Promise.resolve();
    return this.#once(`${protocol} port ${port} at ${address}`, async () => {
      if (protocol === 'udp') return this.#egress.serveDatagrams(await this.#capture.bind(address, port));
      await this.#capture.listen(address, port, (socket) =>
        // On loopback the client meant a server inside, and there is none.
        isThisMachine(socket.localAddress ?? '')
          ? socket.on('error', () => {}).resetAndDestroy()
          : this.#egress.acceptCaptured(socket),
      );
      if (port >= FIRST_FREE_PORT) this.held.add(port);
    });
  }

  #once(what: string, open: () => Promise<void>): Promise<void> {
    const explain = (error: unknown): void => {
      const why =
        errnoOf(error) === 'EADDRINUSE'
          ? 'a server inside listens on that port at all addresses'
          : messageOf(error);
      this.#notify(`cannot capture ${what}: ${why}. It is reached through the proxy only.`);
    };
    if (!this.#opened.has(what)) this.#opened.set(what, open().catch(explain));
    return this.#opened.get(what) ?? Promise.resolve();
  }

  #limitsOf({ rule: { text, host, protocol, ports: written }, ports }: Served): string[] {
    const clash =
      protocol === 'tcp' && written !== 'any' && ports.find((port) => this.#reserved.includes(port));
    const isRange = host.kind === 'address' && text.replace('udp://', '').includes('/');
    return [
      clash && `port ${clash} is published or a host port, so ${text} is reached through the proxy only.`,
      written === 'any' &&
        `${text} is open on any port through the proxy, and directly on ${COMMON_PORTS.join(', ')}.`,
      protocol === 'udp' &&
        isRange &&
        `${text} relays nothing: a udp:// rule needs a name or a single address.`,
    ].filter((note) => typeof note === 'string');
  }
}
