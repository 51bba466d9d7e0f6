import { readFileSync, readlinkSync } from 'node:fs';
import { listFolder } from '../../host/files.js';
import { processStatus } from '../../host/processes.js';
import { sleep } from '../../host/sleep.js';
import type { Pause } from '../../model/sandbox.js';
import { attempt } from '../../text/errors.js';

const PATIENCE_MS = 5000;
/** On a starved machine one round can outlast that time, which says nothing of the processes. */
const FEWEST_ROUNDS = 5;

/**
 * Stops every process of the sandbox that `init` leads. Parents stop first and continue last, so that a shell inside
 * never sees its job stopped. A process that was stopped already stays so.
 */
export async function stopProcesses(init: number): Promise<Pause> {
  const stopped = new Set<number>();
  const resume = async (): Promise<void> => {
    const members = new Set(listMembers(init));
    for (const pid of [...stopped].reverse()) {
      if (members.has(pid)) attempt(() => process.kill(pid, 'SIGCONT'));
    }
  };
  let wakefulRounds = 0;
  const deadline = Date.now() + PATIENCE_MS;
  // A process may fork between the listing and its signal, so this ends only on a second round that finds none awake.
  for (let quietRounds = 0; quietRounds < 2;) {
    const awake = listMembers(init).filter((pid) => !isStill(pid, stopped.has(pid)));
    quietRounds = awake.length === 0 ? quietRounds + 1 : 0;
    for (const pid of awake) {
      attempt(() => process.kill(pid, 'SIGSTOP'));
      stopped.add(pid);
      // Its children must not stop while it can still be told of that.
      for (let tries = 0; tries < 20 && hasChildren(pid) && !isStill(pid, true); tries++) await sleep(1);
    }
    if (awake.length > 0 && ++wakefulRounds > FEWEST_ROUNDS && Date.now() > deadline) {
      await resume();
      throw new Error('its processes do not stay stopped');
    }
    if (awake.length > 0) await sleep(1);
  }
  return {
    resume,
    isHeld: async () => listMembers(init).every((pid) => isStill(pid, stopped.has(pid))),
    readActivity: () => listMembers(init).flatMap(readContextSwitches).join(),
  };
}

/** A thread cannot run and stop again without a context switch. */
const readContextSwitches = (pid: number): string[] =>
  listFolder(`/proc/${pid}/task`).map((thread) => {
    const status = attempt(() => readFileSync(`/proc/${pid}/task/${thread}/status`, 'latin1'));
    return `${thread} ${status?.match(/^\w+_ctxt_switches:.*/gm)?.join()}`;
  });

const hasChildren = (pid: number): boolean =>
  attempt(() => readFileSync(`/proc/${pid}/task/${pid}/children`, 'latin1')) !== '';

/** A thread that waits in the kernel, as after vfork, takes a pending stop before it runs any code of its own. */
function isStill(pid: number, wasSignalled: boolean): boolean {
  const states = wasSignalled ? 'TtZXD' : 'TZX';
  return listFolder(`/proc/${pid}/task`).every((thread) =>
    states.includes(processStatus(Number(thread))?.state ?? 'X'),
  );
}

/** The processes in the sandbox's PID namespace and their descendants, parents first. */
function listMembers(init: number): number[] {
  const namespaceOf = (pid: number): string | undefined => attempt(() => readlinkSync(`/proc/${pid}/ns/pid`));
  const own = namespaceOf(init);
  const pids = listFolder('/proc').map(Number).filter(Boolean);
  const children = new Map<number | undefined, number[]>();
  const members = new Set([init]);
  for (const pid of pids) {
    const parent = processStatus(pid)?.parent;
    children.set(parent, children.get(parent) ?? []);
    children.get(parent)?.push(pid);
    // One that was started from outside has its parent there.
    if (own && namespaceOf(pid) === own && namespaceOf(parent ?? 0) !== own) members.add(pid);
  }
  for (const pid of members) for (const child of children.get(pid) ?? []) members.add(child);
  return [...members];
}
