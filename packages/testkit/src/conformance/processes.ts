import { readdirSync, readFileSync } from 'node:fs';
import { attempt } from '#core/internal/text.js';

// A process may end between any two reads.
const read = (file: string): string => attempt(() => readFileSync(file, 'latin1')) ?? '';
const stateOf = (folder: string): string => /^.*\) (\S)/s.exec(read(`${folder}/stat`))?.[1] ?? 'Z';

export const isAlive = (pid: number): boolean => stateOf(`/proc/${pid}`) !== 'Z';

/** Whether a thread of this process or of one below it is running, or waiting for a CPU or the disk. */
export function isWorking(pid: number): boolean {
  const threads = attempt(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  return threads.some((thread) => {
    const folder = `/proc/${pid}/task/${thread}`;
    const children = read(`${folder}/children`).match(/\d+/g) ?? [];
    return 'RD'.includes(stateOf(folder)) || children.map(Number).some(isWorking);
  });
}
