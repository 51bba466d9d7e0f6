import { execFileSync, spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { runCommand, type CommandContext, type SpawnOptions } from './commands.js';
import { findSystemProgram } from './system-files.js';

export type TerminalOptions = Pick<SpawnOptions, 'env' | 'cwd' | 'root'> & {
  /** A program and its arguments, to run in place of the shell. Its last screen stays when it exits. */
  command?: string[];
};

/** An interactive bash, 120 columns by 40 rows, whose prompt is `$ `. */
export interface Terminal {
  /** Of the shell or the command. */
  readonly pid: number;
  /** Whether the terminal itself shows what is typed, as it does until a program takes over the keyboard. */
  echoes(): boolean;
  /** Types the line, then Enter. */
  type(line: string): void;
  /** Presses keys by their tmux names: `C-c`, `Enter`, `Down`, `y`. */
  press(...keys: string[]): void;
  /** The visible text, with wrapped lines joined and no trailing blanks. */
  screen(): string;
  /** Each row of the screen, with the escape sequences that colour it. */
  styledScreen(): string;
  /** Resolves to the screen once it matches. */
  waitFor(pattern: RegExp, options?: { timeout?: number }): Promise<string>;
  resize(columns: number, rows: number): void;
  /** Whether a program has rung the bell. */
  hasRung(): boolean;
}

export function requireTmux(): string {
  const tmux = findSystemProgram('tmux');
  if (!tmux) {
    throw new Error("A full-screen start needs tmux. Install it with your system's package manager.");
  }
  return tmux;
}

export async function openTerminal(
  context: CommandContext,
  socket: string,
  options: TerminalOptions = {},
): Promise<Terminal> {
  const client = [requireTmux(), '-u', '-f', '/dev/null', '-S', socket];
  const shell = ['env', 'PS1=$ ', 'HISTFILE=', 'bash', '--norc', '--noprofile'];
  const settings = ['status off', ...(options.command ? ['remain-on-exit on'] : [])];
  const session = [
    ...settings.flatMap((setting) => ['set', '-g', ...setting.split(' '), ';']),
    ...'new-session -d -x 120 -y 40 -P -F #{pane_pid},#{pane_tty}'.split(' '),
    ...(options.command ?? shell),
  ];
  const started = await runCommand(context, [...client, ...session], options);
  if (started.status !== 0) throw new Error(`tmux did not start: ${started.stderr.trim()}`);

  const tmux = (...command: string[]) => {
    // tmux takes a final semicolon as the end of a command.
    const words = command.map((word) => word.replace(/;$/, '\\;'));
    const [file, ...args] = context.namespaces.enter([...client, ...words], { cwd: '/', root: true });
    return execFileSync(file, args, { env: context.env, encoding: 'utf8', stdio: 'pipe' });
  };
  const screen = () => tmux('capture-pane', '-p', '-J').replace(/ +$/gm, '').trimEnd();

  const [pid, device = ''] = started.stdout.trim().split(',');

  const terminal: Terminal = {
    pid: Number(pid),
    echoes: () => !/\s-echo\s/.test(spawnSync('stty', ['-a', '-F', device], { encoding: 'utf8' }).stdout),
    type(line) {
      tmux('send-keys', '-l', '--', line);
      // Full-screen programs take an Enter that arrives with the text as part of a paste.
      tmux('run-shell', '-d', '0.1');
      tmux('send-keys', 'Enter');
    },
    press: (...keys) => void tmux('send-keys', '--', ...keys),
    screen,
    styledScreen: () => tmux('capture-pane', '-p', '-e'),
    async waitFor(pattern, { timeout = 30_000 } = {}) {
      for (const deadline = Date.now() + timeout; ; await sleep(50)) {
        const text = screen();
        if (text.search(pattern) !== -1) return text;
        if (Date.now() > deadline) throw new Error(`No ${pattern} after ${timeout} ms. The screen:\n${text}`);
      }
    },
    resize: (columns, rows) => void tmux('resize-window', '-x', String(columns), '-y', String(rows)),
    hasRung: () => tmux('display-message', '-p', '#{window_bell_flag}').trim() === '1',
  };
  if (!options.command) await terminal.waitFor(/^\$/m);
  return terminal;
}
