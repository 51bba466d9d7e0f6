// Reads the cgroup file system: where a sandbox's group can go, and which limits it would leave behind there.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { listFolder } from '../../host/files.js';
import { ancestors } from '../../model/paths.js';
import { attempt } from '../../text/errors.js';

export const CGROUP_ROOT = '/sys/fs/cgroup';

export type Controller = 'memory' | 'pids';

/** The limits of one group. Each is a file's name and one line for it. */
export type GroupLimits = [file: string, line: string][];

const LIMIT_FILE = /^(?!cgroup\.).*\.(max|high)$|^cpuset\.(cpus|mems)$/;
/** `20`, `0-3`, `50000 100000` and `8:0 rbps=max wbps=1000` are limits. `max 100000` and `8:0 rbps=max` are not. */
const LIMIT_LINE = /^(?!max)(.*[ =])?\d[\d.,-]*( |$)/;

export const readGroupFile = (...path: string[]): string =>
  attempt(() => readFileSync(join(...path), 'utf8')) ?? '';

/** A process's group in version 2, given its /proc/PID/cgroup. */
export const unifiedGroup = (membership: string, root = CGROUP_ROOT): string =>
  resolve(root, `.${/^0::(.*)/m.exec(membership)?.[1] ?? ''}`);

/**
 * Where a group with these controllers can be made, given /proc/self/cgroup. Version 2 lets no group hold both
 * processes and limited groups, so there it is the nearest ancestor that hands them all down.
 */
export function parentGroup(
  controllers: Controller[],
  membership: string,
  root = CGROUP_ROOT,
): { folder: string; version: 'v1' | 'v2' } | undefined {
  const own = new RegExp(`^\\d+:${controllers.join()}:(.*)`, 'm').exec(membership)?.[1];
  if (own) return { folder: join(root, controllers.join(), own), version: 'v1' };
  const folder = lineage(unifiedGroup(membership, root)).find((group) => {
    const handedDown = readGroupFile(group, 'cgroup.subtree_control').split(/\s/);
    return controllers.every((controller) => handedDown.includes(controller));
  });
  return folder === undefined ? undefined : { folder, version: 'v2' };
}

/** The limits that a process escapes by moving from one group to a new one under `parent`, outermost first. */
export function limitsLeftBehind(from: string, parent: string): GroupLimits[] {
  const kept = lineage(parent);
  return lineage(from)
    .filter((group) => !kept.includes(group))
    .map(limitsOf)
    .filter((limits) => limits.length > 0)
    .reverse();
}

const lineage = (group: string): string[] => [group, ...ancestors(group)];

function limitsOf(group: string): GroupLimits {
  return listFolder(group)
    .filter((file) => LIMIT_FILE.test(file))
    .flatMap((file) =>
      readFileSync(join(group, file), 'utf8')
        .split('\n')
        .filter((line) => LIMIT_LINE.test(line))
        .map((line): [string, string] => [file, line]),
    );
}
