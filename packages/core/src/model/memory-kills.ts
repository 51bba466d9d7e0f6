/** How many of a cgroup's processes the kernel killed, from its memory.events or, in version 1, memory.oom_control. */
export const countMemoryKills = (events: string): number =>
  Number(/^oom_kill (\d{1,9})$/m.exec(events)?.[1] ?? 0);

/** `kills` is undefined when the whole sandbox was killed, and its counter with it. */
export function describeMemoryKills(kills: number | undefined, memoryBytes: number): string | undefined {
  if (kills === 0) return undefined;
  const what =
    kills === undefined
      ? 'the sandbox was killed, most likely for lack of memory'
      : `${kills === 1 ? '1 process was' : `${kills} processes were`} killed for lack of memory`;
  return `${what}. The limit was --memory ${Math.round(memoryBytes / 2 ** 20)}M, and files in /tmp count towards it.`;
}
