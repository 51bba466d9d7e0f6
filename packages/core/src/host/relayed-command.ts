import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import type { ExecRequest, ExecStreams, Execution } from '../model/exec.js';
import { KILLED, SBX_FAILED } from '../model/exit-status.js';
import { SbxError } from '../text/errors.js';
import { printable } from '../text/printable.js';
import { inlineFile } from './inline.js';
import { findSystemProgram } from './programs.js';

const PROGRAM = inlineFile('./relayed-command.pl', import.meta.url);

type Settings = Record<string, string | number | (string | number)[]>;

export interface RelayedCommand {
  /** An absolute path, and its arguments. */
  words: string[];
  variables: Record<string, string | undefined>;
  terminal: ExecRequest['terminal'];
  /** The device that makes terminals. */
  ptmx: string;
  /** Perl that defines `confine`, and the settings that it reads. */
  confinement?: { program: string; settings: Settings };
}

/** Starts a command on pipes or a terminal of its own, which are copied to and from `streams`. */
export async function startRelayed(command: RelayedCommand, streams: ExecStreams): Promise<Execution> {
  const perl = findSystemProgram('perl');
  if (!perl || process.platform !== 'linux') {
    throw new SbxError('unsupported', 'exec needs a Linux host with Perl.');
  }
  const child = spawn(perl, ['-e', command.confinement?.program ?? '', '-e', PROGRAM], {
    env: {},
    cwd: '/',
    detached: true,
    stdio: [...streams, 'pipe', 'pipe'],
  });
  for (const stream of streams) stream.destroy();
  const exited = new Promise<number>((resolve) => {
    child.on('error', () => resolve(SBX_FAILED)).on('exit', (code) => resolve(code ?? KILLED));
  });
  const pipe = (number: number): Socket => (child.stdio[number] as Socket).on('error', () => {});
  const control = pipe(3);
  pipe(4).end(encodeSettings(command)).resume();
  const reply = await new Promise<string>((resolve) => {
    control.on('data', (text) => resolve(String(text).trim()));
    control.on('close', () => resolve('its helper did not start'));
  });
  if (reply !== 'started') {
    throw new SbxError(
      'setup-failed',
      `exec could not start the command (${printable(reply)}). It needs Linux 5.8, and room under --pids.`,
    );
  }
  // The command must not keep the run from ending.
  child.unref();
  control.unref();
  return {
    resize: (size) => void control.write(`size ${size.join(' ')}\n`),
    signal: (name) => void control.write(`signal ${name.slice('SIG'.length)}\n`),
    exited,
  };
}

function encodeSettings({ words, variables, terminal, ptmx, confinement }: RelayedCommand): string {
  const settings: Settings = {
    ...confinement?.settings,
    ptmx,
    size: terminal?.size ?? [],
    errorsOnTerminal: terminal?.takesErrors ? 1 : [],
    variable: Object.entries(variables).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${value}`,
    ),
    word: words,
  };
  return Object.entries(settings)
    .flatMap(([name, values]) => [values].flat().map((value) => `${name}\0${value}\0`))
    .join('');
}
