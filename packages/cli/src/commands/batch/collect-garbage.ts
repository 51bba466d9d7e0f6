import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const TASKS_BETWEEN = 20;

/**
 * Returns a function to call after each task. On a machine with much memory V8 lets the garbage of hundreds of
 * tasks pile up before it runs a full collection.
 */
export function collectGarbageRegularly(): () => void {
  let ended = 0;
  let collect: (() => void) | undefined;
  return () => {
    if (++ended % TASKS_BETWEEN === 0) (collect ??= findCollector())();
  };
}

/** V8 accepts no cached code while a flag is changed, so it is put back at once. */
function findCollector(): () => void {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc') as () => void;
  setFlagsFromString('--no-expose-gc');
  return collect;
}
