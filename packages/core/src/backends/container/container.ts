import { spawn, type ChildProcess } from 'node:child_process';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import type { Duplex, Readable, Writable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { errnoOf, messageOf, SbxError } from '../../text/errors.js';
import { makePrivateFolder, randomName, removeTree } from '../../host/files.js';
import { inlineFile } from '../../host/inline.js';
import { listenInFolder } from '../../host/socket.js';
import { INSIDE } from '../../model/plan.js';
import { quoted } from '../../text/printable.js';
import type { Question, Report } from './bridge.js';
import { lastWords, type Engine } from './engine.js';
import { multiplex, type Multiplexer } from './multiplex.js';

export const BRIDGE_FILE = 'bridge.cjs';
const SOCKET_FOLDER = 'line';

const FIRST_PROCESS = inlineFile('./first-process.sh', import.meta.url);
const REMOVER = inlineFile('./remove-container.sh', import.meta.url);

const closed = (child: ChildProcess): Promise<void> =>
  new Promise((resolve) => child.on('close', () => resolve()).on('error', () => resolve()));

/** A running container, in which only the bridge runs at first. sbx talks to it through the engine client's stdio. */
export class Container {
  readonly engine: Engine;
  readonly name: string;
  /** Resolves once the container is gone. */
  readonly ended: Promise<unknown>;
  onReport: (report: Report, stream: Duplex) => void = (_, stream) => stream.destroy();
  readonly #image: string;
  #line: Multiplexer;
  #socket?: Socket;
  readonly #client: ChildProcess;
  readonly #remover: ChildProcess;
  #complaints = '';

  constructor(engine: Engine, image: string, runId: string, confinement: string[]) {
    this.engine = engine;
    this.name = `sbx-${runId}-${randomName()}`;
    this.#image = image;
    // In sessions of their own, these two outlive a signal to sbx's whole job.
    const options = { env: engine.env, cwd: '/', detached: true };
    this.#remover = spawn('/bin/sh', ['-c', REMOVER, engine.path, this.name], {
      ...options,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    this.#remover.stdin?.on('error', () => {});
    const args = [
      ...['run', '--rm', '--interactive', '--pull=never', '--stop-timeout=0', '--workdir=/'],
      // A log would keep all of the sandbox's traffic.
      ...['--log-driver=none', `--name=${this.name}`, `--label=sbx.run=${runId}`],
      ...(engine.isPodman ? ['--detach-keys='] : []),
      ...[
        ...confinement,
        '--entrypoint=/bin/sh',
        image,
        '-c',
        FIRST_PROCESS,
        'sbx',
        `${INSIDE}/${BRIDGE_FILE}`,
      ],
    ];
    const client = (this.#client = this.#spawnOrRemove(() => spawn(engine.path, args, options)));
    client.stderr.on('data', (text) => (this.#complaints = (this.#complaints + text).slice(-4096)));
    this.#line = this.#openLine(client.stdout, client.stdin);
    this.ended = Promise.all([closed(client), closed(this.#remover)]);
  }

  async ask<Reply = void>(question: Question): Promise<Reply> {
    const { reply, stream } = await this.#line.open<Reply>(question);
    stream.destroy();
    return reply;
  }

  /** The first question, whose failure means that the container did not start. */
  async greet<Reply>(question: Question): Promise<Reply> {
    try {
      return await this.ask<Reply>(question);
    } catch (error) {
      this.remove();
      await this.ended;
      const problem = `${this.engine.name} could not start the image ${quoted(this.#image)}`;
      const why = lastWords(this.#complaints) || messageOf(error);
      throw new SbxError('setup-failed', `${problem}: ${why}`);
    }
  }

  /**
   * Moves the line to a Unix socket in `inside`, since an engine relays its standard streams slowly. The socket takes
   * one connection, and is gone before the command starts. From a virtual machine or gVisor it cannot be reached, and
   * the line stays where it is.
   */
  async bypassEngine(inside: string): Promise<void> {
    const folder = makePrivateFolder(join(inside, SOCKET_FOLDER));
    const server = createServer((socket) => {
      if (this.#socket) return void socket.destroy();
      this.#socket = socket;
      this.#line = this.#openLine(socket, socket);
    });
    const stop = listenInFolder(folder, server);
    await this.ask({ ask: 'dial', socket: `${INSIDE}/${SOCKET_FOLDER}/control` }).catch(() => {});
    // The answer and the connection may arrive in the same turn of the event loop.
    await nextTurn();
    stop();
    removeTree(folder);
  }

  async connect(port: number): Promise<Duplex> {
    return (await this.#line.open({ ask: 'connect', port } satisfies Question)).stream;
  }

  /** Names a client that may be stopped when sbx dies, and must then be woken to end. */
  wakeAtEnd(pid: number | undefined): void {
    if (pid) this.#remover.stdin?.write(`${pid}\n`);
  }

  remove(): void {
    this.#remover.stdin?.end();
    this.#client.stdin?.destroy();
    this.#client.stdout?.removeAllListeners('data').resume();
    this.#socket?.destroy();
  }

  #openLine(input: Readable, output: Writable): Multiplexer {
    return multiplex({
      input,
      output,
      firstId: 1,
      answer: (report: Report, stream) => void this.onReport(report, stream),
      onEnd: () => this.remove(),
    });
  }

  #spawnOrRemove<Child>(start: () => Child): Child {
    try {
      return start();
    } catch (error) {
      this.#remover.stdin?.end();
      if (errnoOf(error) !== 'E2BIG') throw error;
      const advice = 'Hide whole folders with --hide, or start in a smaller project.';
      throw new SbxError('setup-failed', `there are more mounts than ${this.engine.name} takes. ${advice}`);
    }
  }
}
