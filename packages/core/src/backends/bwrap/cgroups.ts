import { mkdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, lstat } from '../../host/files.js';
import { ancestors } from '../../model/paths.js';
import type { Policy } from '../../model/policy.js';
import { attempt, errnoOf, SbxError } from '../../text/errors.js';

const ROOT = '/sys/fs/cgroup';
const ABANDONED_MS = 60_000;

type Controller = 'memory' | 'pids';

/** The files that set a limit. The first must exist; the second keeps swap from standing in for memory. */
const MEMORY_FILES = {
  v1: (bytes: number) => ({ 'memory.limit_in_bytes': bytes, 'memory.memsw.limit_in_bytes': bytes }),
  v2: (bytes: number) => ({ 'memory.max': bytes, 'memory.swap.max': 0 }),
};

const read = (path: string): string => attempt(() => readFileSync(path, 'utf8')) ?? '';

/**
 * Where a group with this controller can be made, given /proc/self/cgroup. Version 2 lets no group hold both
 * processes and limited groups, so there it is the nearest ancestor that hands the controller down.
 */
export function parentGroup(
  controller: Controller,
  membership: string,
  root = ROOT,
): { folder: string; version: 'v1' | 'v2' } | undefined {
  const own = new RegExp(`^\\d+:${controller}:(.*)`, 'm').exec(membership)?.[1];
  if (own) return { folder: join(root, controller, own), version: 'v1' };
  const unified = /^0::(.*)/m.exec(membership)?.[1] ?? '/';
  const folder = [unified, ...ancestors(unified)]
    .map((path) => join(root, path))
    .find((path) => read(join(path, 'cgroup.subtree_control')).split(/\s/).includes(controller));
  return folder === undefined ? undefined : { folder, version: 'v2' };
}

/** Puts a sandbox's processes under its limits. `remove` takes the groups away once they are empty. */
export function limitProcesses(
  id: string,
  { memoryBytes, pids }: Policy['limits'],
  processes: number[],
): { groups: string[]; remove: () => void } {
  const made = new Set<string>();
  const remove = (): void => made.forEach((group) => attempt(() => rmdirSync(group)));
  for (const [controller, limit] of [
    ['memory', memoryBytes],
    ['pids', pids],
  ] as const) {
    if (limit === undefined) continue;
    const parent = parentGroup(controller, read('/proc/self/cgroup'));
    try {
      if (!parent) throw new Error('no such controller');
      const group = join(parent.folder, `sbx-${id}`);
      removeAbandoned(parent.folder);
      if (!made.has(group)) mkdirSync(group);
      made.add(group);
      const files = controller === 'pids' ? { 'pids.max': limit } : MEMORY_FILES[parent.version](limit);
      Object.entries(files).forEach(([name, value], index) => {
        if (index === 0 || lstat(join(group, name))) {
          writeFileSync(join(group, name), String(value), { flag: 'r+' });
        }
      });
      for (const pid of processes) writeFileSync(join(group, 'cgroup.procs'), String(pid), { flag: 'r+' });
    } catch (error) {
      remove();
      throw new SbxError(
        'unsupported',
        `--${controller} needs a cgroup that you may change, and this system delegates none here (${errnoOf(error) ?? 'no controller'}). ` +
          'With systemd, start sbx under "systemd-run --user --scope". Or use --backend docker or podman.',
      );
    }
  }
  return { groups: [...made], remove };
}

/** A killed run leaves its group behind. The kernel refuses to remove one that still has processes. */
function removeAbandoned(parent: string): void {
  for (const name of listFolder(parent).filter((each) => /^sbx-\d{8}-/.test(each))) {
    const group = join(parent, name);
    if (Date.now() - (lstat(group)?.ctimeMs ?? 0) > ABANDONED_MS) attempt(() => rmdirSync(group));
  }
}
