import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { ExecStreams, Execution } from '../model/exec.js';
import { KILLED } from '../model/exit-status.js';
import type { RelayedCommand } from './relayed-command.js';

/**
 * Starts a program of the host directly on `streams`, with no terminal. It must not hand them to a sandbox, as an
 * engine's client does not.
 */
export async function startPiped(
  { words: [program = '', ...args], variables }: Pick<RelayedCommand, 'words' | 'variables'>,
  streams: ExecStreams,
): Promise<Omit<Execution, 'signal'>> {
  const child = spawn(program, args, { env: variables, cwd: '/', detached: true, stdio: streams });
  for (const stream of streams) stream.destroy();
  const exited = new Promise<number>((resolve) => child.on('exit', (code) => resolve(code ?? KILLED)));
  await once(child, 'spawn');
  // The command must not keep the run from ending.
  child.unref();
  return { resize: () => {}, exited };
}
