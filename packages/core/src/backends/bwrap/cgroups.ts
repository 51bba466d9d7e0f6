import { spawnSync } from 'node:child_process';
import { accessSync, constants, mkdirSync, readdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, lstat } from '../../host/files.js';
import { countMemoryKills } from '../../model/memory-kills.js';
import type { Policy } from '../../model/policy.js';
import { attempt, errnoOf, messageOf, SbxError, succeeds } from '../../text/errors.js';
import { printable } from '../../text/printable.js';
import {
  limitsLeftBehind,
  parentGroup,
  readGroupFile,
  unifiedGroup,
  type Controller,
  type GroupLimits,
} from './cgroup-tree.js';
import { isInPod } from './system-facts.js';
import { openScope, type Scope } from './systemd-scope.js';

const ABANDONED_MS = 60_000;
/** These keep swap from standing in for memory. A kernel that does not count swap lacks them. */
const SWAP_FILES = { v1: 'memory.memsw.limit_in_bytes', v2: 'memory.swap.max' };

/** The control groups that hold a sandbox's limits. */
export class LimitGroups {
  /** The groups that a further process joins by itself. */
  readonly folders: string[] = [];
  /** Where only systemd may move it: the command for that, which takes its pid. */
  moveCommand: string[] = [];
  readonly #name: string;
  readonly #uid: number;
  readonly #made: string[] = [];
  #memoryEvents?: string;
  #scope?: Scope;

  constructor(runId: string, uid: number) {
    this.#name = `sbx-${runId}`;
    this.#uid = uid;
  }

  /** Puts the processes under these limits, and keeps them under those that they had. */
  async limit({ memoryBytes, pids }: Policy['limits'], processes: number[]): Promise<void> {
    const membership = readGroupFile('/proc/self/cgroup');
    const unified = new Map<Controller, number>();
    for (const [controller, limit] of [
      ['memory', memoryBytes],
      ['pids', pids],
    ] as const) {
      if (limit === undefined) continue;
      const parent = parentGroup([controller], membership);
      if (parent?.version === 'v1') {
        await orRefuse([controller], () => this.#limitV1(controller, limit, parent.folder, processes));
      } else {
        unified.set(controller, limit);
      }
    }
    if (unified.size === 0) return;
    await orRefuse([...unified.keys()], () => this.#limitV2(unified, membership, processes));
  }

  /** Takes the groups away, once they are empty. Returns how many processes were killed for lack of memory. */
  close(): number {
    const kills = this.#memoryEvents ? countMemoryKills(readGroupFile(this.#memoryEvents)) : 0;
    this.#made.forEach(removeGroup);
    this.#scope?.close();
    return kills;
  }

  /** A group under the caller's own, whose limits therefore still hold. */
  #limitV1(controller: Controller, limit: number, parent: string, processes: number[]): void {
    const group = this.#makeGroup(parent);
    if (controller === 'memory') {
      set(group, 'memory.limit_in_bytes', limit);
      if (lstat(join(group, SWAP_FILES.v1))) set(group, SWAP_FILES.v1, limit);
      this.#memoryEvents = join(group, 'memory.oom_control');
    } else {
      set(group, 'pids.max', limit);
    }
    this.#enter(group, processes);
  }

  /** A group beside the caller's own, inside a copy of each limited group that the sandbox leaves. */
  async #limitV2(limits: Map<Controller, number>, membership: string, processes: number[]): Promise<void> {
    const controllers = [...limits.keys()];
    let parent = parentGroup(controllers, membership)?.folder;
    if (!parent) throw new Error('no controller');
    if (!isWritable(parent)) this.#scope = await openScope(`${this.#name}.scope`, this.#uid);
    parent = this.#scope?.folder ?? parent;

    const inherited = limitsLeftBehind(unifiedGroup(membership), parent);
    const needed = [...controllers, ...inherited.flat().map(([file]) => file.split('.')[0])];
    const handDown = (group: string): void => {
      const wanted = readGroupFile(group, 'cgroup.controllers')
        .split(/\s/)
        .filter((controller) => needed.includes(controller));
      for (const controller of wanted) set(group, 'cgroup.subtree_control', `+${controller}`);
    };
    if (this.#scope) handDown(parent);
    let group = this.#makeGroup(parent);
    for (const level of inherited) {
      carryOver(level, group);
      handDown(group);
      group = join(group, 'inner');
      mkdirSync(group);
    }
    for (const [controller, limit] of limits) set(group, `${controller}.max`, limit);
    if (limits.has('memory')) {
      if (lstat(join(group, SWAP_FILES.v2))) set(group, SWAP_FILES.v2, 0);
      this.#memoryEvents = join(group, 'memory.events');
    }
    if (!this.#scope) return this.#enter(group, processes);

    this.moveCommand = this.#scope.moveCommand(group);
    const [program = '', ...args] = this.moveCommand;
    for (const pid of processes) {
      const { stderr } = spawnSync(program, [...args, String(pid)], { env: {}, encoding: 'utf8' });
      if (unifiedGroup(readGroupFile(`/proc/${pid}/cgroup`)) !== group) {
        throw new Error(`systemd did not move the sandbox. ${stderr}`.trim());
      }
    }
  }

  #makeGroup(parent: string): string {
    // A killed run leaves its group behind. The kernel refuses to remove one that still has processes.
    for (const name of listFolder(parent).filter((each) => /^sbx-\d{8}-[^.]*$/.test(each))) {
      const old = join(parent, name);
      if (Date.now() - (lstat(old)?.ctimeMs ?? 0) > ABANDONED_MS) removeGroup(old);
    }
    const group = join(parent, this.#name);
    mkdirSync(group);
    this.#made.push(group);
    return group;
  }

  #enter(group: string, processes: number[]): void {
    for (const pid of processes) set(group, 'cgroup.procs', pid);
    this.folders.push(group);
  }
}

const set = (group: string, file: string, value: string | number): void =>
  writeFileSync(join(group, file), String(value), { flag: 'r+' });

const isWritable = (group: string): boolean =>
  succeeds(() => accessSync(join(group, 'cgroup.procs'), constants.W_OK));

function removeGroup(group: string): void {
  attempt(() => {
    if (readdirSync(group).includes('inner')) removeGroup(join(group, 'inner'));
    rmdirSync(group);
  });
}

function carryOver(limits: GroupLimits, group: string): void {
  for (const [file, line] of limits) {
    try {
      set(group, file, line);
    } catch {
      throw new SbxError(
        'unsupported',
        `--memory and --pids would take the sandbox out of a limit that you are under (${file} is ${line}), ` +
          'and sbx may not set that limit again. Leave them out, and your own limits hold.',
      );
    }
  }
}

async function orRefuse(controllers: Controller[], step: () => void | Promise<void>): Promise<void> {
  try {
    await step();
  } catch (error) {
    if (error instanceof SbxError) throw error;
    const advice = isInPod()
      ? "In a pod, leave it out: set resources.limits.memory on the container, and podPidsLimit on the node's kubelet."
      : 'With systemd, start sbx from a login session or under "systemd-run --user --scope". Or use --backend docker or podman.';
    const cause = errnoOf(error) ?? printable(messageOf(error));
    throw new SbxError(
      'unsupported',
      `--${controllers[0]} needs a cgroup that you may change, and this system delegates none here (${cause}). ${advice}`,
    );
  }
}
