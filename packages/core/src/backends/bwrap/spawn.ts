import { spawn, type ChildProcess, type IOType } from 'node:child_process';
import { closeSync, fstatSync, openSync, readFileSync } from 'node:fs';
import type { Duplex } from 'node:stream';
import type { Bubblewrap } from '../../host/bubblewrap.js';
import { listFolder } from '../../host/files.js';
import { inlineFile } from '../../host/inline.js';
import { findSystemProgram, optionsOf } from '../../host/programs.js';
import type { Mount } from '../../model/plan.js';
import type { SandboxSpec } from '../../model/sandbox.js';
import { attempt } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { isolationArguments, mountArguments } from './arguments.js';
import { openCopiedSettings } from './copied-settings.js';
import type { Namespaces } from './namespaces.js';
import { seccompFilter } from './seccomp.js';
import { nodeSocketMaker } from './socket-maker-programs.js';

const GATE_SCRIPT = inlineFile('./gate.sh', import.meta.url);
const MAKE_SOCKETS_SCRIPT = inlineFile('./make-sockets.sh', import.meta.url);
const WATCH_START_SCRIPT = inlineFile('./watch-start.sh', import.meta.url);

// Descriptors of the bubblewrap process. The scripts above name them by number.
const [GATE, ARGUMENTS, FILTER, INFO, STDERR, HOLD, IPC] = [3, 4, 5, 6, 7, 8, 9];
const GROUP_SIGNALS = ['INT', 'QUIT', 'TERM', 'HUP'];
const O_CLOEXEC = 0o2000000;
const IPC_VARIABLES = ['NODE_CHANNEL_FD', 'NODE_CHANNEL_SERIALIZATION_MODE'];

export interface Spawned {
  child: ChildProcess;
  /** Says "ready" once the mounts are made. A line written to it starts the command. */
  gate: Duplex;
  /** Gives the first process's id. A line written to it ends the watcher of watch-start.sh. */
  info: Duplex;
  /** Without outer namespaces: bubblewrap waits for this to end, while its first user namespace can be opened. */
  hold?: Duplex;
  /** What bubblewrap itself prints. */
  complaints: Duplex;
  commandStderr?: Duplex;
}

/** What the first shell inside prints if it cannot find the command. */
export const describeMissingCommand = ([program = '']: string[]): string =>
  `sbx: the command ${quoted(program)} was not found inside. Check it, or show its folder with --ro and give its full path.`;

/** Starts bubblewrap, with the command held at the gate. */
export function spawnBubblewrap(
  spec: SandboxSpec,
  bubblewrap: Bubblewrap,
  outer: Namespaces | undefined,
  late?: Set<Mount>,
): Spawned {
  const strays = inheritedDescriptors();
  const copied = openCopiedSettings(bubblewrap.supports('--perms') ? spec.plan.mounts : []);
  try {
    return spawnWithCopies(spec, bubblewrap, { copied, strays }, outer, late);
  } finally {
    for (const descriptor of copied.values()) closeSync(descriptor);
  }
}

function spawnWithCopies(
  spec: SandboxSpec,
  bubblewrap: Bubblewrap,
  { copied, strays }: { copied: Map<Mount, number>; strays: number[] },
  outer: Namespaces | undefined,
  late?: Set<Mount>,
): Spawned {
  const { plan, variables, captureOutput } = spec;
  const copySlots = assignSlots([...copied.keys()], strays);
  const options = [
    ...isolationArguments(bubblewrap, spec.host, plan.policy.nested),
    ...(outer
      ? []
      : [
          '--unshare-net',
          '--file',
          String(HOLD),
          '/etc/hostname',
          ...IPC_VARIABLES.flatMap((name) => ['--unsetenv', name]),
        ]),
    // With no terminal to lose, a session of its own keeps the sandbox's signals to itself.
    ...(spec.sharesTerminal ? [] : ['--new-session']),
    ...mountArguments(plan, bubblewrap, copySlots, late),
    ...['--remount-ro', '/', '--chdir', plan.cwd, '--seccomp', String(FILTER), '--info-fd', String(INFO)],
    // Values travel over a descriptor, so that neither ps nor /proc/1/environ shows them.
    ...Object.entries(variables).flatMap(([name, value]) => ['--setenv', name, value]),
  ];
  const filter = seccompFilter(process.arch, plan.policy.nested);
  if (!captureOutput) keepOutputBlocking();
  const input = spec.pipeInput ? 'pipe' : 'ignore';
  const stdio: (IOType | 'ipc' | number)[] = captureOutput ? [input, 'pipe', 'pipe'] : [0, 1, 'pipe'];
  stdio.push(
    'pipe',
    'pipe',
    'pipe',
    'pipe',
    captureOutput ? 'pipe' : 2,
    ...(outer ? [] : (['pipe', 'ipc'] as const)),
  );

  // The shell's stray descriptors become /dev/null, which bubblewrap reads as no arguments and closes.
  const nothing = openSync('/dev/null', 'r');
  for (const number of strays) stdio[number] = nothing;
  for (const [mount, slot] of copySlots) stdio[slot] = copied.get(mount)!;

  // Ctrl-C reaches the whole process group, and would end bubblewrap before the agent has had its say.
  const env = findSystemProgram('env') ?? '/usr/bin/env';
  const canShield = spec.sharesTerminal && optionsOf(env)('default-signal');
  // On a root folder, the host's Node is at another path.
  const node =
    plan.mounts.find(({ kind, from }) => kind === 'read-only' && from === process.execPath)?.path ??
    process.execPath;
  const maker = outer ? [] : [env, ...nodeSocketMaker(node)];
  const line = [
    ...(canShield ? [env, `--ignore-signal=${GROUP_SIGNALS.join(',')}`] : []),
    ...[bubblewrap.path, ...[ARGUMENTS, ...strays].flatMap((number) => ['--args', String(number)]), '--'],
    ...(canShield ? [env, `--default-signal=${GROUP_SIGNALS.join(',')}`] : []),
    ...['/bin/sh', '-c', outer ? GATE_SCRIPT : MAKE_SOCKETS_SCRIPT + GATE_SCRIPT, 'sbx'],
    ...maker,
    describeMissingCommand(plan.command),
    ...plan.command,
  ];
  const child = spawn('/bin/sh', ['-c', WATCH_START_SCRIPT, 'sbx', ...(outer?.enter(line).flat() ?? line)], {
    env: {},
    cwd: '/',
    detached: !spec.sharesTerminal,
    stdio: Array.from(stdio, (entry) => entry ?? 'ignore'),
  });
  closeSync(nothing);

  const stream = (number: number): Duplex =>
    ((child.stdio as unknown[])[number] as Duplex).on('error', () => {});
  stream(ARGUMENTS)
    .end(options.map((option) => `${option}\0`).join(''))
    .resume();
  stream(FILTER).end(filter).resume();
  return {
    child,
    gate: stream(GATE),
    info: stream(INFO),
    hold: outer ? undefined : stream(HOLD).resume(),
    complaints: stream(2),
    commandStderr: captureOutput ? stream(STDERR) : undefined,
  };
}

/** The lowest free numbers. A stray may have the highest that `ulimit -n` allows. */
function assignSlots(mounts: Mount[], strays: number[]): Map<Mount, number> {
  const slots = new Map<Mount, number>();
  let slot = IPC;
  for (const mount of mounts) {
    do slot++;
    while (strays.includes(slot));
    slots.set(mount, slot);
  }
  return slots;
}

/**
 * Node makes a piped stdout or stderr non-blocking when code first touches it, as closing a socket does.
 * The command shares those pipes, and its writes would then fail whenever the reader lags.
 */
function keepOutputBlocking(): void {
  for (const [descriptor, name] of [
    [1, 'stdout'],
    [2, 'stderr'],
  ] as const) {
    const stats = fstatSync(descriptor);
    if (!stats.isFIFO() && !stats.isSocket()) continue;
    (process[name] as { _handle?: { setBlocking?: (on: boolean) => void } })._handle?.setBlocking?.(true);
  }
}

/** Node marks its own descriptors close-on-exec, and inherited ones up to 15, but not the rest. */
function inheritedDescriptors(): number[] {
  return listFolder('/proc/self/fd')
    .map(Number)
    .filter((number) => number > 15)
    .filter((number) => {
      const flags = /^flags:\s*(\d+)/m.exec(
        attempt(() => readFileSync(`/proc/self/fdinfo/${number}`, 'utf8')) ?? '',
      )?.[1];
      return flags !== undefined && (Number.parseInt(flags, 8) & O_CLOEXEC) === 0;
    });
}
