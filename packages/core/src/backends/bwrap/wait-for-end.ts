import { readFileSync } from 'node:fs';
import { processStatus } from '../../host/processes.js';
import { attempt } from '../../text/errors.js';

const LONGEST_WAIT_MS = 10_000;

/**
 * Resolves once nothing in a sandbox can write any more. Its first process ends after all the others, but takes
 * milliseconds to undo the mounts. With `isChildlessEnough`, that part is not waited for.
 */
export async function waitForEnd(init: number, isChildlessEnough: boolean): Promise<void> {
  const deadline = Date.now() + LONGEST_WAIT_MS;
  const hasEnded = (): boolean =>
    (isChildlessEnough && isChildless(init)) || /^[ZX]?$/.test(processStatus(init)?.state ?? '');
  while (!hasEnded() && Date.now() < deadline) await new Promise((resolve) => setTimeout(resolve, 1));
}

/** Orphans go to the first process, so every process that started inside is its child or has an ancestor that is. */
const isChildless = (init: number): boolean =>
  attempt(() => readFileSync(`/proc/${init}/task/${init}/children`, 'utf8')) === '';
