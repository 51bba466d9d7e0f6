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
import { printableJson } from '../printable-json.js';
import { DO_NOT_RETRY } from './contract.js';
import type { PodFolders } from './folders.js';
import { loadBranchRecord, ReportRef, saveBranchRecord } from './report-ref.js';

/** Until the report is on the forge, the pod has the only copy of the work. */
const RETRY_PAUSES_MS = [1000, 3000, 9000];

/**
 * Pushes the report, then the branch of a task that succeeded, then a note that the branch arrived. Wherever a pod
 * dies after the first, the next goes on from there without the model.
 */
export async function publishStep(task: Task, folders: PodFolders, host: Host): Promise<number> {
  const { result } = folders;
  const report = failIfWorkIsLost(result);
  const source = await readSource(folders.source, host);
  const reports = new ReportRef(task, source, host);
  const { tips, pushed } = loadBranchRecord(result);
  const tip = hasSucceeded(report.outcome) ? report.tip : undefined;
  const summary = summarise(task, report);
  const finalSummary = tip ? `${summary}, on the branch ${branchOf(task)}` : summary;

  const record = { tips: tip ? [...new Set([...tips, tip])] : tips, pushed };
  saveBranchRecord(result, record);
  const isComplete = await pushWithRetries(reports, result, summary);
  const isSaved = isComplete || (await pushWithoutBundle(reports, result, report, summary));
  // With no report on the forge, the pod's log is the only place left.
  if (!isSaved) print(printableJson(report));
  if (tip && tip !== pushed) {
    await publishTask(task, result, source, host, { replaces: tips, push: true });
    saveBranchRecord(result, { ...record, pushed: tip });
    if (isSaved) await reports.push(result, finalSummary, { withBundle: isComplete });
  }
  print(`${task.repo} ${finalSummary}`);
  return isComplete && hasSucceeded(report.outcome) ? 0 : DO_NOT_RETRY;
}

/** Returns the report. If some of the task's work ends with the pod, it is first marked as failed. */
function failIfWorkIsLost(result: string): TaskReport {
  const report = loadReport(result);
  if (!report) throw new SbxError('setup-failed', 'the agent step left no report.');
  const hasLfsFiles = lstat(join(result, RESULT_FILES.lfs)) !== undefined;
  if (!report.isUnsaved && !hasLfsFiles) return report;
  const loss = report.isUnsaved
    ? 'work that is not on its branch is lost with the pod'
    : 'sbx cannot push its new Git LFS files';
  const failed: TaskReport = {
    ...report,
    outcome: hasSucceeded(report.outcome) ? 'failed' : report.outcome,
    why: report.why ? `${report.why}; ${loss}` : loss,
  };
  saveState(join(result, RESULT_FILES.report), failed);
  return failed;
}

const summarise = ({ name }: Task, { outcome, why, commits }: TaskReport): string =>
  printable(`${name}: ${outcome}${why ? ` (${why})` : ''}, ${counted(commits, 'commit')}`);

/** False if the forge keeps refusing. The branch may still get through. */
async function pushWithRetries(reports: ReportRef, result: string, summary: string): Promise<boolean> {
  for (const pause of [0, ...RETRY_PAUSES_MS]) {
    await sleep(pause);
    try {
      const cut = await reports.push(result, summary, { withBundle: true });
      for (const file of cut) say(`${file} is too large, so the report has only its end.`);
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

/** A forge that limits the size of a push may still take the rest. */
async function pushWithoutBundle(
  reports: ReportRef,
  result: string,
  report: TaskReport,
  summary: string,
): Promise<boolean> {
  if (!lstat(join(result, RESULT_FILES.bundle))) return false;
  const note = `${RESULT_FILES.bundle} could not be pushed. Commits that are on no pushed branch are lost with the pod.`;
  say(note);
  saveState(join(result, RESULT_FILES.report), { ...report, notes: [...report.notes, note] });
  return reports.push(result, summary, { withBundle: false }).then(
    () => true,
    () => false,
  );
}
