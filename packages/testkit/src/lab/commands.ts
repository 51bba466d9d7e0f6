import { spawn, type ChildProcess, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import type { Namespaces } from './namespaces.js';

export interface SpawnOptions {
  /** Merged over `lab.env`; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  /** Default: `lab.project`. */
  cwd?: string;
  /** Standard input, which is otherwise /dev/null. */
  input?: string | Uint8Array;
  /** Run as uid 0, with every capability over the lab. */
  root?: boolean;
  /** Milliseconds until the command's process group gets SIGKILL. `run` defaults to a minute. */
  timeout?: number;
  /** As for `child_process.spawn`: for an open standard input or extra descriptors. */
  stdio?: StdioOptions;
  /** Stay in this process's session and group, to use its terminal. `timeout` does not apply then. */
  keepsTerminal?: boolean;
}

export interface RunResult {
  status: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

export interface CommandContext {
  namespaces: Namespaces;
  env: Record<string, string>;
  project: string;
}

export function spawnCommand(
  context: CommandContext,
  argv: readonly string[],
  {
    env,
    cwd = context.project,
    input,
    root = false,
    timeout,
    stdio,
    keepsTerminal = false,
  }: SpawnOptions = {},
): ChildProcess {
  const [file, ...args] = context.namespaces.enter(argv, { cwd, root });
  const child = spawn(file, args, {
    env: { ...context.env, ...(root && { USER: 'root' }), ...env },
    stdio: stdio ?? [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    // A session of its own keeps the command away from the developer's terminal.
    detached: !keepsTerminal,
  });
  // A command is free to exit without reading its input.
  if (input !== undefined) child.stdin?.on('error', () => {}).end(input);
  if (timeout !== undefined) {
    const timer = setTimeout(() => killGroup(child), timeout);
    child.once('close', () => clearTimeout(timer));
  }
  return child;
}

export async function runCommand(
  context: CommandContext,
  argv: readonly string[],
  options: SpawnOptions = {},
): Promise<RunResult> {
  return collectOutput(spawnCommand(context, argv, { ...options, timeout: options.timeout ?? 60_000 }));
}

/** Waits for a command's end. */
export async function collectOutput(child: ChildProcess): Promise<RunResult> {
  const output = { stdout: '', stderr: '' };
  child.stdout?.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr?.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const [status, signal] = (await once(child, 'close')) as [number | null, NodeJS.Signals | null];
  return { status, signal, ...output };
}

function killGroup(child: ChildProcess): void {
  try {
    if (child.pid) process.kill(-child.pid, 'SIGKILL');
  } catch {
    // The group is gone; a process that left it is holding the pipes.
  }
  child.stdout?.destroy();
  child.stderr?.destroy();
}
