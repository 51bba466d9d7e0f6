import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { closeSync, fstatSync, openSync, statSync } from 'node:fs';
import { findSystemProgram } from '../../host/programs.js';
import { printable } from '../../text/printable.js';
import { quickestSocketMaker } from './socket-maker-programs.js';

/**
 * The user and network namespaces that own a sandbox, held open. A program that enters them has every
 * capability over the sandbox, yet is outside its PID namespace and so out of its reach.
 */
export class Namespaces {
  readonly #descriptors: { user: number; net: number };

  constructor(pid: number) {
    this.#descriptors = {
      user: openSync(`/proc/${pid}/ns/user`, 'r'),
      net: openSync(`/proc/${pid}/ns/net`, 'r'),
    };
  }

  /** Whether the network namespace is another than this process's own. */
  get isIsolated(): boolean {
    return fstatSync(this.#descriptors.net).ino !== statSync('/proc/self/ns/net').ino;
  }

  /** A command line that runs `command` in these namespaces, and in the mounts of process `mountsOf`. */
  enter(command: string[], mountsOf?: number): [program: string, args: string[]] {
    const held = Object.entries(this.#descriptors).map(
      ([kind, number]) => `--${kind}=/proc/${process.pid}/fd/${number}`,
    );
    const mounts = mountsOf === undefined ? [] : [`--mount=/proc/${mountsOf}/ns/mnt`];
    return [
      findSystemProgram('nsenter') ?? '/usr/bin/nsenter',
      [...held, ...mounts, '--preserve-credentials', '--', ...command],
    ];
  }

  async run(command: string[], mountsOf?: number): Promise<void> {
    await this.outputOf(command, '', mountsOf);
  }

  /** Not with execa: loading it makes piped standard streams non-blocking, and the command shares those. */
  outputOf(command: string[], input: string, mountsOf?: number): Promise<string> {
    const [program, args] = this.enter(command, mountsOf);
    // mount would otherwise read its table from the sandbox's /run.
    const options = { env: { LIBMOUNT_UTAB: '/dev/null' }, cwd: '/', timeout: 30_000 };
    return new Promise((resolve, reject) => {
      const child = execFile(program, args, options, (error, stdout, stderr) =>
        error
          ? reject(new Error(printable(stderr.split('\n')[0] || `status ${error.code}`)))
          : resolve(stdout),
      );
      child.stdin?.on('error', () => {}).end(input);
    });
  }

  startSocketMaker(): ChildProcess {
    const [program, args] = this.enter(quickestSocketMaker());
    return spawn(program, args, {
      env: {},
      cwd: '/',
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
  }

  close(): void {
    for (const descriptor of Object.values(this.#descriptors)) closeSync(descriptor);
  }
}
