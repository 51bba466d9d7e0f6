import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Environment } from '../model/host.js';
import { isWithinAny } from '../model/paths.js';
import { hostOnlyPath, passesThrough } from './programs.js';

/** Where a credential's command runs, and what it must keep away from. */
export interface CommandPlace {
  home: string;
  environment: Environment;
  /** The project, and every other folder that the sandbox can write. */
  writable: string[];
}

const RENEWAL_TIME = 60_000;

/**
 * Runs a command in the user's home, and returns what it prints. Before the agent starts it has the terminal, since it
 * may ask for a passphrase. The error's message completes "its command ...", and never quotes the output.
 */
export async function runCredentialCommand(
  command: string | string[],
  { home, environment, writable }: CommandPlace,
  when: 'at-start' | 'during-run',
): Promise<string> {
  const { execa } = await import('execa');
  const [program = '', ...args] = typeof command === 'string' ? ['/bin/sh', '-c', command] : command;
  const PATH = writable.reduce(
    (path, folder) => hostOnlyPath({ PATH: path }, folder),
    environment.PATH ?? '',
  );
  const isAtStart = when === 'at-start';
  const result = await execa(program, args, {
    cwd: home,
    env: { ...environment, PATH, PWD: home },
    extendEnv: false,
    stdin: isAtStart && process.getBuiltinModule('node:tty').isatty(0) ? 'inherit' : 'ignore',
    stderr: isAtStart ? 'inherit' : 'ignore',
    timeout: isAtStart ? undefined : RENEWAL_TIME,
    reject: false,
  });
  if (result.timedOut) throw new Error(`took over ${RENEWAL_TIME / 1000} s`);
  if (result.failed) throw new Error(`failed (${result.exitCode ?? result.code ?? result.signal})`);
  return result.stdout;
}

/** A path in the command that the sandbox can write. Running such a command again would run the sandbox's code. */
export function findWritablePath(
  command: string | string[],
  { home, writable }: CommandPlace,
): string | undefined {
  const expand = (text: string) => text.replace(/(?<![^\s"'=])~(?=\/)|\$HOME\b|\$\{HOME\}/g, () => home);
  const isWritable = (path: string) =>
    existsSync(path) ? passesThrough(path, writable) : isWithinAny(path, writable);
  const texts = [command].flat().map(expand);
  const quotedParts = texts.flatMap((text) => text.split(/["']/));
  const words = texts.flatMap((text) => text.split(/[\s"'=;|&<>()`]+/));
  return [...words, ...quotedParts].find(
    (word) => word.includes('/') && !word.includes('://') && isWritable(resolve(home, word)),
  );
}
