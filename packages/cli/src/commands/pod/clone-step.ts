import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { say } from '#core/internal/command.js';
import { lstat } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { messageOf } from '#core/internal/text.js';
import { cloneTask } from '../batch/clone.js';
import { listDifferences } from '../batch/differences.js';
import { loadReport, refuseTakenBranch } from '../batch/publish.js';
import { fetchRepository } from '../batch/remote.js';
import { readSource } from '../batch/repository.js';
import { digestTask, hasSucceeded, RESULT_FILES, type Task } from '../batch/task.js';
import { DO_NOT_RETRY } from './contract.js';
import type { PodFolders } from './folders.js';
import { loadBranchRecord, ReportRef } from './report-ref.js';

/** Makes the clone, unless the forge has this task's success. That result is then left for the other steps to find. */
export async function cloneStep(task: Task, folders: PodFolders, host: Host): Promise<number> {
  const { result } = folders;
  await fetchRepository(task.repo, folders.source, host);
  const source = await readSource(folders.source, host);
  const reports = new ReportRef(task, source, host);
  await reports.fetchInto(result);
  const { tips, pushed } = loadBranchRecord(result);
  const earlier = loadReport(result);
  const isDone = earlier?.digest === digestTask(task) && hasSucceeded(earlier.outcome);
  if (isDone && (!earlier.tip || earlier.tip === pushed)) return 0;

  // What would stop the push is found before any token is spent.
  let branchTip: string | undefined;
  try {
    branchTip = await refuseTakenBranch(task, source, tips, host);
  } catch (error) {
    say(`${task.id}: ${messageOf(error)}`);
    return DO_NOT_RETRY;
  }
  await reports.checkAccess();
  if (isDone && (branchTip === earlier.tip || lstat(join(result, RESULT_FILES.bundle)))) return 0;

  for (const file of Object.values(RESULT_FILES)) rmSync(join(result, file), { force: true });
  await cloneTask(task, source, folders.clone, host);
  for (const difference of await listDifferences(source, folders.clone, host)) say(difference);
  return 0;
}
