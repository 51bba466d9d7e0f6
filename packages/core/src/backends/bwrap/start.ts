import { constants } from 'node:os';
import type { Duplex } from 'node:stream';
import { findBubblewrap } from '../../host/bubblewrap.js';
import { commandUnder, processStatus } from '../../host/processes.js';
import { sleep } from '../../host/sleep.js';
import { SBX_FAILED } from '../../model/exit-status.js';
import { parseListeningPorts } from '../../model/listeners.js';
import { isProtection, writableFolders } from '../../model/plan.js';
import { MAX_PROTECTIONS, refuseTooManyProtections } from '../../model/protection-limits.js';
import type { SandboxSpec, Sandbox } from '../../model/sandbox.js';
import { sharePause } from '../../model/shared-pause.js';
import { attempt } from '../../text/errors.js';
import { isDeniedCapabilities } from './apparmor.js';
import type { LimitGroups } from './cgroups.js';
import { Guards } from './guards.js';
import type { MountTable } from './mount-table.js';
import { verifyMounts } from './mounts.js';
import { Namespaces } from './namespaces.js';
import { sandboxNetwork } from './network.js';
import type { OuterNetwork } from './outer-network.js';
import { readRefusedPorts } from './refused-ports.js';
import { renewMounts } from './renew.js';
import { SocketMaker } from './socket-maker.js';
import { spawnBubblewrap, type Spawned } from './spawn.js';
import { stopProcesses } from './stop-processes.js';
import { waitForEnd } from './wait-for-end.js';

/** Up to this many mounts and pins, bubblewrap is quicker than a second program. */
const FEW_MOUNTS = 40;
const PAUSE_CHECK_MS = 50;
const NESTED_WITHOUT_CAPABILITIES =
  "--nested: AppArmor's profile for bubblewrap allows no capability in a namespace made inside, so a browser's own sandbox fails. Turn that off, as with Chromium's --no-sandbox.";

/** Sets a sandbox up with bubblewrap, in the outer network if the system allowed one. */
export async function startBubblewrap(
  spec: SandboxSpec,
  outerNetwork: OuterNetwork | undefined,
): Promise<Sandbox> {
  const { plan, host } = spec;
  const bubblewrap = findBubblewrap(host, writableFolders(plan));
  const made = (await outerNetwork?.ready(bubblewrap.path)) ?? { refusal: 'it needs Linux' };
  const outer = 'namespaces' in made ? made : undefined;
  refuseTooManyProtections(plan.mounts, MAX_PROTECTIONS);
  const hasMany = plan.mounts.filter(isProtection).length + plan.pinned.length > FEW_MOUNTS;
  const late =
    outer && hasMany
      ? await (await import('./late-mounts.js')).planLateMounts(plan, outer.namespaces)
      : undefined;
  const spawned = spawnBubblewrap(spec, bubblewrap, outer?.namespaces, late?.mounts);
  const { child, gate, info, hold } = spawned;
  const ended = new Promise<number>((resolve) => {
    child.on('error', () => resolve(SBX_FAILED));
    child.on('exit', (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? 'SIGKILL']));
  });
  // Without its line, the watcher kills what a failed bubblewrap left.
  child.on('exit', () => info.end());
  const complaint = complaintOf(spawned);
  const failure = async (): Promise<never> => {
    const output = await complaint;
    throw (await import('./diagnose.js')).diagnose(output, bubblewrap.path);
  };
  const orFail = async <T>(step: Promise<T>): Promise<T> =>
    (await Promise.race([step, complaint.then(() => undefined)])) ?? failure();
  const isReady = new Promise((resolve) => gate.once('data', resolve));

  const init = await orFail(firstProcess(info));
  const own = outer ? undefined : attempt(() => new Namespaces(init));
  hold?.end('sbx\n');
  const namespaces = outer?.namespaces ?? own;
  const network = sandboxNetwork(outer?.maker ?? new SocketMaker(child), namespaces, failure);

  let groups: LimitGroups | undefined;
  let memoryKills = 0;
  let command: number | undefined;
  const commandPid = (): number | undefined => (command ??= commandUnder(init));
  const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
  // A pause waits for commands on their way in, which it would otherwise miss.
  let entering: Promise<unknown> = Promise.resolve();
  const { pause, isPaused } = sharePause(() => entering.then(() => stopProcesses(init)));
  let [hasStarted, wasEntered] = [false, false];
  let firstTable: MountTable = new Map();
  let guards: Guards | undefined;
  return {
    stdin: child.stdin ?? undefined,
    stdout: child.stdout ?? undefined,
    stderr: spawned.commandStderr,
    serve: network.serve,
    connect: network.connect,
    async listListeningPorts() {
      // There is no tcp6 without IPv6, and neither table once the sandbox has ended.
      // Loaded here, because a plain start does not need it.
      const { readFile } = process.getBuiltinModule('node:fs/promises');
      const read = (name: string) => readFile(`/proc/${init}/net/${name}`, 'latin1').catch(() => '');
      return parseListeningPorts((await read('tcp')) + (await read('tcp6')));
    },
    capture: outer ? network.capture : { refusal: 'refusal' in made ? made.refusal : '' },
    async ready() {
      network.rest();
      await orFail(isReady);
      await waitUntilTied(init);
      info.end('\n');
      await late?.make(init);
      firstTable = verifyMounts(plan, init);
      const { limits } = plan.policy;
      if (limits.memoryBytes === undefined && limits.pids === undefined) return;
      groups = new (await import('./cgroups.js')).LimitGroups(plan.id, host.user.uid);
      await groups.limit(limits, [init, commandPid() ?? Number.NaN]);
    },
    listWarnings: () =>
      plan.policy.nested && isDeniedCapabilities(commandPid() ?? 0) ? [NESTED_WITHOUT_CAPABILITIES] : [],
    release() {
      hasStarted = true;
      gate.end('\n');
    },
    signal(name) {
      // With a session of its own, the sandbox gets a signal as from a terminal: all of its first group.
      const target = spec.sharesTerminal ? commandPid() : -init;
      if (target && isRunning()) attempt(() => process.kill(target, name));
    },
    kill() {
      // The first process is tied to its parent's life only once it has made its mounts.
      if (isRunning() && processStatus(init)?.parent === child.pid) {
        attempt(() => process.kill(init, 'SIGKILL'));
      }
      child.kill('SIGKILL');
    },
    pause,
    isPaused,
    relaysTerminal: false,
    isSuspended: () => !isPaused() && processStatus(commandPid() ?? 0)?.state === 'T',
    async exec(request, streams) {
      const { execInSandbox } = await import('./exec.js');
      while (isPaused() && isRunning()) await sleep(PAUSE_CHECK_MS);
      if (!isRunning()) throw new Error('the sandbox has ended.');
      wasEntered = true;
      const started = execInSandbox(request, streams, { spec, init, groups });
      entering = Promise.allSettled([entering, started]).then(() => {});
      return started;
    },
    async addMount(added) {
      const { addMount } = await import('./add-mount.js');
      guards ??= new Guards(plan, init, firstTable);
      // Nothing inside may move the place between its making and the mount.
      const paused = await pause();
      try {
        guards.forget(added.lifted);
        await addMount(added, plan, init, namespaces);
        guards.noteAdded(added);
      } finally {
        await paused.resume();
      }
    },
    async lapsedMounts() {
      guards ??= new Guards(plan, init, firstTable);
      return guards.findLapsed();
    },
    async mountAgain(mounts) {
      const failures = await renewMounts(mounts, { plan, init, namespaces, pause });
      guards?.noteMounts();
      return failures;
    },
    guardedPaths: () => guards?.paths,
    watchRefusedPorts: outer && ((listener) => readRefusedPorts(outer.watcher, listener)),
    countMemoryKills: () => memoryKills,
    exited: ended.then(async (status) => {
      gate.destroy();
      // What exec starts has its parent outside. An overlay or a control group is in use until the very end.
      const holdsMore = wasEntered || groups !== undefined || plan.mounts.some(({ overlay }) => overlay);
      await waitForEnd(init, hasStarted && !holdsMore);
      memoryKills = groups?.close() ?? 0;
      network.close();
      own?.close();
      return status;
    }),
  };
}

/** What bubblewrap printed, once it has ended. */
function complaintOf({ child, complaints }: Spawned): Promise<string> {
  let output = '';
  complaints.on('data', (text) => (output = (output + text).slice(0, 4096)));
  child.on('error', (error) => (output += error.message));
  return new Promise((resolve) => complaints.on('close', () => resolve(output)));
}

/** The first process forks the command, asks to die with its parent, and only then sleeps. So its sleep is the proof. */
async function waitUntilTied(init: number): Promise<void> {
  while (/[RD]/.test(processStatus(init)?.state ?? '')) await sleep(1);
}

function firstProcess(info: Duplex): Promise<number> {
  return new Promise((resolve) => {
    let text = '';
    info.on('data', (chunk) => {
      const pid = /"child-pid": (\d+)\D/.exec((text += chunk))?.[1];
      if (pid) resolve(Number(pid));
    });
  });
}
