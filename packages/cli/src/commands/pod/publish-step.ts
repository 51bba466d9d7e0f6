import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { saveState } from '#core/internal/batch.js';
import { print, say } from '#core/internal/command.js';
import { lstat } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { counted, messageOf, printable, SbxError } from '#core/internal/text.js';
import { loadReport, publishTask } from '../batch/publish.js';
import { readSource } from '../batch/repository.js';
import { branchOf, hasSucceeded, RESULT_FILES, type Task, type TaskReport } from '../batch/task.js';
import { DO_NOT_RETRY } from './contract.js';
import type { PodFolders } from './folders.js';
import { loadBranchRecord, ReportRef, saveBranchRecord } from './report-ref.js';

/** Until the report is on the forge, the pod has the only copy of the work. */
const PAUSES_MS = [1000, 3000, 9000];

/**
 * Pushes the report, then the branch of a task that succeeded, then a note that the branch arrived. Wherever a pod
 * dies after the first, the next goes on from there without the model.
 */
export async function publishStep(task: Task, folders: PodFolders, host: Host): Promise<number> {
  const { result } = folders;
  const report = settleReport(result);
  const source = await readSource(folders.source, host);
  const reports = new ReportRef(task, source, host);
  const { tips, pushed } = loadBranchRecord(result);
  const tip = hasSucceeded(report.outcome) ? report.tip : undefined;
  const summary = summarise(task, report);
  const whenDone = tip ? `${summary}, on the branch ${branchOf(task)}` : summary;

  const record = { tips: tip ? [...new Set([...tips, tip])] : tips, pushed };
  saveBranchRecord(result, record);
  const isSaved = await pushPatiently(reports, result, summary);
  // With no report on the forge, the pod's log is the only place left.
  if (!isSaved) print(JSON.stringify(report));
  if (tip && tip !== pushed) {
    await publishTask(task, result, source, host, { replaces: tips, push: true });
    saveBranchRecord(result, { ...record, pushed: tip });
    if (isSaved) await reports.push(result, whenDone);
  }
  print(`${task.repo} ${whenDone}`);
  return isSaved && hasSucceeded(report.outcome) ? 0 : DO_NOT_RETRY;
}

/** The report, marked as failed if the branch would lack files that end with the pod. */
function settleReport(result: string): TaskReport {
  const report = loadReport(result);
  if (!report) throw new SbxError('setup-failed', 'the agent step left no report.');
  if (!hasSucceeded(report.outcome) || !lstat(join(result, RESULT_FILES.lfs))) return report;
  const failed: TaskReport = { ...report, outcome: 'failed', why: 'sbx cannot push its new Git LFS files' };
  saveState(join(result, RESULT_FILES.report), failed);
  return failed;
}

const summarise = ({ name }: Task, { outcome, why, commits }: TaskReport): string =>
  printable(`${name}: ${outcome}${why ? ` (${why})` : ''}, ${counted(commits, 'commit')}`);

/** False if the forge keeps refusing. The branch may still get through. */
async function pushPatiently(reports: ReportRef, result: string, summary: string): Promise<boolean> {
  for (const pause of [0, ...PAUSES_MS]) {
    await sleep(pause);
    try {
      for (const file of await reports.push(result, summary)) say(`${file} is too large to keep whole.`);
      return true;
    } catch (error) {
      say(messageOf(error));
    }
    if (await reports.hasMoved().catch(() => false)) {
      throw new SbxError('setup-failed', 'another pod has published this task meanwhile.');
    }
  }
  return false;
}
