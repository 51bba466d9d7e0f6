import { spawn, type ChildProcess, type StdioOptions } from 'node:child_process';
import { constants } from 'node:os';
import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { isatty } from 'node:tty';
import { isInForeground } from '../../host/processes.js';
import { KILLED, SBX_FAILED } from '../../model/exit-status.js';
import { countMemoryKills } from '../../model/memory-kills.js';
import type { JobControl, SandboxSpec } from '../../model/sandbox.js';
import type { Container } from './container.js';
import { detachKeys } from './engine-keys.js';
import { launcherWords, variablesScript } from './launcher.js';
import { keepTerminalMode, terminalSize } from './terminal.js';

const CLIENT_GRACE_MS = 2000;
const BRIDGE_PATIENCE_MS = 2000;

/** The sandbox's command, which the engine's `exec` runs. Its client is outside sbx's job, so signals go by hand. */
export class ContainerCommand {
  readonly stdin?: PassThrough;
  readonly stdout?: PassThrough;
  readonly stderr?: PassThrough;
  /** Once the command has ended. Undefined if the container was killed with it. */
  memoryKills: number | undefined = 0;
  readonly #spec: SandboxSpec;
  readonly #container: Container;
  readonly #hasTerminal: boolean;
  readonly #undo: (() => void)[] = [];
  #client?: ChildProcess;
  #status = Promise.resolve(KILLED);
  #restoreTerminal = (): void => {};

  constructor(spec: SandboxSpec, container: Container) {
    this.#spec = spec;
    this.#container = container;
    this.#hasTerminal = spec.sharesTerminal && isatty(0) && isatty(1) && isInForeground();
    if (spec.pipeInput) this.stdin = new PassThrough();
    if (spec.captureOutput) [this.stdout, this.stderr] = [new PassThrough(), new PassThrough()];
  }

  prepare(): Promise<void> {
    const variables = variablesScript(this.#spec.variables);
    return this.#container.ask({ ask: 'prepare', variables, hasTerminal: this.#hasTerminal });
  }

  start(): void {
    const { plan, captureOutput, sharesTerminal, jobControl } = this.#spec;
    const { engine, name } = this.#container;
    // Only a member of the job may read the terminal, or keys would go astray after Ctrl-Z.
    const passesInput = !captureOutput && !this.#hasTerminal && isatty(0);
    const input = this.stdin ? 'pipe' : 'ignore';
    const stdio: StdioOptions = captureOutput ? [input, 'pipe', 'pipe'] : [passesInput ? 'pipe' : 0, 1, 2];
    if (this.#hasTerminal) this.#restoreTerminal = keepTerminalMode();
    const args = [
      ...['exec', '--interactive', detachKeys(engine)],
      ...[...(this.#hasTerminal ? ['--tty'] : []), name],
      ...launcherWords(plan.cwd, plan.command, this.#hasTerminal ? terminalSize() : undefined),
    ];
    const client = (this.#client = spawn(engine.path, args, {
      env: engine.env,
      cwd: '/',
      detached: true,
      stdio,
    }));
    this.#container.wakeAtEnd(client.pid);
    this.#status = new Promise<number>((resolve) => {
      client.on('error', () => resolve(SBX_FAILED));
      client.on('close', (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? 'SIGKILL']));
    }).then(async (status) => {
      if (plan.policy.limits.memoryBytes) await this.#readMemoryKills(status);
      this.#container.remove();
      return status;
    });

    if (this.stdout && this.stderr) {
      client.stdout?.pipe(this.stdout, { end: false });
      client.stderr?.pipe(this.stderr, { end: false });
    }
    if (client.stdin && this.stdin) {
      this.stdin.pipe(client.stdin.on('error', () => {}));
    } else if (client.stdin) {
      process.stdin.pipe(client.stdin.on('error', () => {}));
      this.#undo.push(() => process.stdin.unpipe().pause());
    }
    if (sharesTerminal && jobControl) this.#followKeyboard(client, jobControl);
  }

  signal(name: NodeJS.Signals): Promise<void> {
    return this.#container.ask({ ask: 'signal', name }).catch(() => {});
  }

  /** The command has stopped on its own terminal. Stops sbx's job as well, and wakes both together. */
  followStop(): void {
    if (!this.#hasTerminal || !this.#client) return;
    this.#client.kill('SIGSTOP');
    const restoreRawMode = keepTerminalMode();
    this.#restoreTerminal();
    // Without job control, as under the library, the command goes on at once.
    this.#spec.jobControl?.suspendJob();
    restoreRawMode();
    this.#client.kill('SIGCONT');
    this.#client.kill('SIGWINCH');
    this.#container.ask({ ask: 'resume' }).catch(() => {});
  }

  /** Call it once the container is gone. Resolves to the exit status. */
  async finish(wasKilled: boolean): Promise<number> {
    // Otherwise the client may take its time: it still holds output for a slow reader.
    const timer = wasKilled ? setTimeout(() => this.#client?.kill('SIGKILL'), CLIENT_GRACE_MS) : undefined;
    const status = await this.#status;
    clearTimeout(timer);
    for (const step of this.#undo) step();
    this.#restoreTerminal();
    this.stdout?.end();
    this.stderr?.end();
    return wasKilled ? KILLED : status;
  }

  /** The counter goes with the container, and only Docker keeps a record of its own. */
  async #readMemoryKills(status: number): Promise<void> {
    const events = await Promise.race([
      this.#container.ask<unknown>({ ask: 'memoryEvents' }).catch(() => undefined),
      sleep(BRIDGE_PATIENCE_MS, '', { ref: false }),
    ]);
    if (typeof events === 'string') this.memoryKills = countMemoryKills(events);
    else if (status === KILLED) this.memoryKills = undefined;
  }

  #followKeyboard(client: ChildProcess, { onSignal, suspendSelf }: JobControl): void {
    for (const name of ['SIGINT', 'SIGQUIT'] as const) {
      const pass = (): void => {
        if (isInForeground()) void this.signal(name);
      };
      this.#undo.push(onSignal(name, pass));
    }
    const suspend = async (): Promise<void> => {
      await this.signal('SIGSTOP');
      suspendSelf();
      await this.signal('SIGCONT');
    };
    this.#undo.push(
      this.#hasTerminal ? onSignal('SIGWINCH', () => client.kill('SIGWINCH')) : onSignal('SIGTSTP', suspend),
    );
  }
}
