import { once } from 'node:events';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { savePublishedPorts, type PublishedPort } from '../state/published-ports.js';
import { errnoOf, messageOf, SbxError } from '../text/errors.js';

const FOLLOW_MS = 500;
const MAX_AUTOMATIC = 64;

interface Entry extends PublishedPort {
  servers: Server[];
  isAutomatic: boolean;
}

/** The host's listeners for ports inside. */
export class PublishedPorts {
  readonly #runFolder: string;
  readonly #accept: (socket: Socket, port: number) => void;
  readonly #entries = new Set<Entry>();
  #timer?: NodeJS.Timeout;
  #isClosed = false;

  constructor(runFolder: string, accept: (socket: Socket, port: number) => void) {
    this.#runFolder = runFolder;
    this.#accept = accept;
  }

  /** Returns the address. For `hostPort` 0, the kernel picks a free high port. */
  async add(port: number, hostPort: number): Promise<string> {
    const listen = async (host: string, at: number): Promise<Server> => {
      const options = { allowHalfOpen: true, pauseOnConnect: true, noDelay: true };
      const server = createServer(options, (socket) => this.#accept(socket, port));
      await once(server.on('error', () => {}).listen({ host, port: at }), 'listening');
      return server;
    };
    const first = await listen('127.0.0.1', hostPort).catch((error: unknown) => {
      throw new SbxError(
        'setup-failed',
        `--publish: cannot listen on the host's port ${hostPort} (${errnoOf(error)}). Free it, or use --publish OTHER:${port} or --publish auto.`,
      );
    });
    const chosen = (first.address() as AddressInfo).port;
    const second = await listen('::1', chosen).catch(() => undefined);
    const address = `127.0.0.1:${chosen}`;
    this.#entries.add({
      port,
      address,
      servers: second ? [first, second] : [first],
      isAutomatic: hostPort === 0,
    });
    if (this.#isClosed) this.close();
    else this.#save();
    return address;
  }

  /** Publishes each port that `listServers` comes to name. The sandbox has no say in the host's port. */
  follow(listServers: () => Promise<number[]>, notify: (message: string) => void): void {
    let lastProblem = '';
    const check = async (): Promise<void> => {
      try {
        await this.#addNew(await listServers(), notify);
      } catch (error) {
        const problem = messageOf(error);
        if (problem !== lastProblem && !this.#isClosed) notify(problem);
        lastProblem = problem;
      }
      if (!this.#isClosed) this.#timer = setTimeout(check, FOLLOW_MS).unref();
    };
    this.#timer = setTimeout(check, FOLLOW_MS).unref();
  }

  list(): PublishedPort[] {
    return [...this.#entries].map(({ port, address }) => ({ port, address })).sort((a, b) => a.port - b.port);
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    for (const entry of this.#entries) this.#remove(entry);
  }

  async #addNew(ports: number[], notify: (message: string) => void): Promise<void> {
    for (const port of ports) {
      const entries = [...this.#entries];
      if (this.#isClosed || entries.some((entry) => entry.port === port)) continue;
      const automatic = entries.filter(({ isAutomatic }) => isAutomatic);
      if (automatic.length >= MAX_AUTOMATIC) {
        // An address outlasts its server until the room is needed, so that a restarted server keeps it.
        const unused = automatic.find((entry) => !ports.includes(entry.port));
        if (!unused) {
          throw new Error(`--publish auto shows at most ${MAX_AUTOMATIC} servers. Name others by port.`);
        }
        this.#remove(unused);
      }
      notify(`port ${port} inside is at ${await this.add(port, 0)}.`);
    }
  }

  #remove(entry: Entry): void {
    for (const server of entry.servers) server.close();
    this.#entries.delete(entry);
  }

  #save(): void {
    savePublishedPorts(this.#runFolder, this.list());
  }
}
