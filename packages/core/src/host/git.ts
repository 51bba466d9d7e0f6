import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { pipeline } from 'node:stream/promises';
import type { Environment, Host } from '../model/host.js';
import { SbxError } from '../text/errors.js';
import { printable } from '../text/printable.js';
import { findHostPrograms, findPrograms, findSystemProgram } from './programs.js';

// The only way that sbx runs git on the host. Callers use only plumbing that applies no filter.

export interface GitPlace {
  cwd: string;
  /** Where sandboxes write, and so where git itself must not come from. */
  writable: string[];
  environment?: Environment;
}

export interface GitCall extends GitPlace {
  input?: string | Uint8Array;
  /** For a call that changes something: it has no time limit, and a Ctrl-C meant for the agent does not stop it. */
  mustFinish?: boolean;
  /** A shell script that starts git. It gets the program as $0, and then the arguments. */
  wrapper?: string;
}

const QUESTION_TIMEOUT_MS = 10_000;
const SETTINGS = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor=false'];

/** Homebrew's on either processor, then the developer tools' own. */
const MACOS_FOLDERS = [
  '/opt/homebrew/bin',
  '/usr/local/bin',
  '/var/db/xcode_select_link/usr/bin',
  '/Applications/Xcode.app/Contents/Developer/usr/bin',
  '/Library/Developer/CommandLineTools/usr/bin',
];

function findGit({ environment }: Host, writable: string[]): string | undefined {
  const onPath = (): string[] => findHostPrograms('git', environment, writable);
  if (process.platform !== 'darwin') return findSystemProgram('git') ?? onPath()[0];
  // There /usr/bin/git is a stub, which opens a dialogue if the developer tools are missing.
  return [...findPrograms('git', MACOS_FOLDERS, writable), ...onPath()].find(
    (path) => path !== '/usr/bin/git',
  );
}

/** Git with hooks, the file system monitor, replacement objects and fetching turned off. */
export function buildGitCommand(host: Host, args: string[], { cwd, writable, environment }: GitPlace) {
  const program = findGit(host, writable);
  if (!program) throw new SbxError('unsupported', 'git was not found on the host. Install it.');
  const { HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = host.environment;
  const env = {
    HOME,
    XDG_CONFIG_HOME,
    GIT_CONFIG_GLOBAL,
    GIT_LITERAL_PATHSPECS: '1',
    GIT_NO_REPLACE_OBJECTS: '1',
    GIT_NO_LAZY_FETCH: '1',
    GIT_ALLOW_PROTOCOL: '',
    ...environment,
  };
  return { program, args: [...SETTINGS, ...args], options: { cwd, env } };
}

function toGitError(...stderrs: string[]): SbxError {
  const firstLines = stderrs.flatMap((text) => text.split('\n').find(Boolean)?.slice(0, 300) ?? []);
  return new SbxError('setup-failed', `git failed: ${printable(firstLines.join('; ')) || 'it was stopped'}`);
}

/** Runs git and returns its output. This is on the start path, where loading execa would cost too much. */
export async function runGit(host: Host, gitArgs: string[], call: GitCall): Promise<Buffer> {
  const { program, args, options } = buildGitCommand(host, gitArgs, call);
  const lifetime = call.mustFinish ? { detached: true } : { timeout: QUESTION_TIMEOUT_MS };
  const child = call.wrapper
    ? spawn('/bin/sh', ['-c', call.wrapper, program, ...args], { ...options, ...lifetime })
    : spawn(program, args, { ...options, ...lifetime });
  child.stdin.on('error', () => {}).end(call.input);
  const [output, errors]: [Buffer[], Buffer[]] = [[], []];
  child.stdout.on('data', (chunk: Buffer) => output.push(chunk));
  child.stderr.on('data', (chunk: Buffer) => errors.push(chunk));
  const [status] = await once(child, 'close');
  if (status !== 0) throw toGitError(Buffer.concat(errors).toString());
  return Buffer.concat(output);
}

/** Asks git a read-only question; undefined if git is missing or fails. */
export const askGit = (host: Host, args: string[], call: GitCall): Promise<string | undefined> =>
  runGit(host, args, call).then(String, () => undefined);

export interface GitStage extends GitPlace {
  args: string[];
}

/** Streams the output of one git command into another. */
export async function pipeGit(host: Host, input: string, source: GitStage, target: GitStage): Promise<void> {
  const start = (stage: GitStage) => {
    const { program, args, options } = buildGitCommand(host, stage.args, stage);
    return spawn(program, args, { ...options, detached: true });
  };
  const [writer, reader] = [start(source), start(target)];
  writer.stdin.on('error', () => {}).end(input);
  reader.stdout.resume();
  const [readErrors, writeErrors, [readStatus], [writeStatus]] = await Promise.all([
    reader.stderr.toArray(),
    writer.stderr.toArray(),
    once(reader, 'close'),
    once(writer, 'close'),
    // A broken pipe shows in the statuses.
    pipeline(writer.stdout, reader.stdin).catch(() => {}),
  ]);
  if (readStatus === 0 && writeStatus === 0) return;
  // When one fails the other does too, and either may be the cause.
  throw toGitError(Buffer.concat(readErrors).toString(), Buffer.concat(writeErrors).toString());
}
