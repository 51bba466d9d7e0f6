import { readFileSync } from 'node:fs';
import { unescapeMountPoint } from '../../model/mountinfo.js';
import { attempt } from '../../text/errors.js';

/** Mount points by each mount's id and device. A mount keeps both when a folder above it is renamed. */
export type MountTable = Map<string, string>;

/** The mounts in a process's namespace, or undefined once it has ended. See proc_pid_mountinfo(5). */
export function readMountTable(pid: number): MountTable | undefined {
  const text = attempt(() => readFileSync(`/proc/${pid}/mountinfo`, 'utf8'));
  if (!text) return undefined;
  const table: MountTable = new Map();
  for (const line of text.trimEnd().split('\n')) {
    const [id, , device, , path = ''] = line.split(' ', 5);
    table.set(`${id} ${device}`, unescapeMountPoint(path));
  }
  return table;
}
