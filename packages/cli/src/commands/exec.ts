import { once } from 'node:events';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import type { Command } from 'commander';
import { examples, say } from '#core/internal/command.js';
import {
  connectToFolder,
  enterRawMode,
  isInForeground,
  KILLED,
  terminalSize,
  type ExecEvent,
  type ExecOutcome,
} from '#core/internal/exec.js';
import type { ControlRequest } from '#core/internal/launch.js';
import { askRun, runFolderOf } from '#core/internal/state.js';
import { SbxError } from '#core/internal/text.js';
import { asAction, type Invocation } from './invocation.js';
import { pickRun } from './running.js';

const RELAYED_SIGNALS = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP'] as const;

export function defineExec(command: Command): void {
  command
    .option('--run <id>', 'which sandbox, when several run in this project')
    .passThroughOptions()
    .addHelpText(
      'after',
      examples([
        ['sbx exec', 'a shell beside the agent'],
        ['sbx exec -- curl localhost:5173', "ask the agent's dev server"],
      ]),
    )
    .action(asAction(exec));
}

async function exec({ args, options, host }: Invocation<{ run?: string }>): Promise<number> {
  const run = await pickRun(host, options.run);
  if (!run) {
    throw new SbxError(
      'bad-input',
      `no sandbox is running in this project. See ${host.sbx} ps, or start one with ${host.sbx} shell.`,
    );
  }
  const isOnTerminal = isatty(0) && isatty(1) && isInForeground();
  const hasTerminal = isOnTerminal && process.platform === 'linux';
  if (isOnTerminal && !hasTerminal) {
    say('on this system the command gets pipes, not a terminal, so a shell shows no prompt. Ctrl-D ends it.');
  }
  const terminal = hasTerminal
    ? { size: terminalSize(), name: host.environment.TERM, takesErrors: isatty(2) }
    : undefined;
  const request: ControlRequest = { ask: 'exec', command: args, cwd: host.cwd, terminal };
  const runFolder = runFolderOf(run.id, host);
  const folder = join(runFolder, await askRun<string>(runFolder, request));
  const outcome = await attach(folder, hasTerminal);
  if (outcome && 'error' in outcome) throw new SbxError('setup-failed', outcome.error);
  if (!outcome) say('the sandbox has ended, and the command with it.');
  return outcome?.status ?? KILLED;
}

/** Joins this process's streams, signals and window size to the command's, until that ends. */
async function attach(folder: string, hasTerminal: boolean): Promise<ExecOutcome | undefined> {
  const connect = async (): Promise<Socket> => {
    const socket = connectToFolder(folder);
    await once(socket, 'connect');
    return socket.on('error', () => {});
  };
  const [events, input, output, errors] = [
    await connect(),
    await connect(),
    await connect(),
    await connect(),
  ];
  const send = (event: ExecEvent): void => void events.write(`${JSON.stringify(event)}\n`);
  for (const signal of RELAYED_SIGNALS) process.on(signal, () => send({ signal }));
  if (hasTerminal) process.on('SIGWINCH', () => send({ size: terminalSize() }));
  const restoreTerminal = hasTerminal ? enterRawMode() : undefined;
  // A background job that read the terminal would be stopped.
  if (isatty(0) && !isInForeground()) input.end();
  else process.stdin.on('error', () => input.end()).pipe(input);
  try {
    const [reply] = await Promise.all([
      text(events).catch(() => ''),
      copy(output, process.stdout),
      copy(errors, process.stderr),
    ]);
    return reply ? (JSON.parse(reply) as ExecOutcome) : undefined;
  } finally {
    process.stdin.destroy();
    for (const socket of [events, input, output, errors]) socket.destroy();
    restoreTerminal?.();
  }
}

/** When the reader goes away, so does the socket, and the command gets SIGPIPE. */
function copy(from: Socket, to: Writable): Promise<void> {
  to.on('error', () => from.destroy());
  from.pipe(to, { end: false });
  return new Promise((resolve) => from.on('end', resolve).on('close', () => resolve()));
}
