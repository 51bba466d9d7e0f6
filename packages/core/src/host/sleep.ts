/** Node's own, loaded at the first call: a plain start does not wait, and would only pay for the module. */
export const sleep = (ms: number, signal?: AbortSignal): Promise<void> =>
  process.getBuiltinModule('node:timers/promises').setTimeout(ms, undefined, { signal });
