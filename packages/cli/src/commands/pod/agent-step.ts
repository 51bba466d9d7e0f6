import { say } from '#core/internal/command.js';
import type { Host } from '#core/internal/model.js';
import { SbxError } from '#core/internal/text.js';
import { loadReport } from '../batch/publish.js';
import { runTask } from '../batch/run.js';
import type { Task } from '../batch/task.js';
import type { PodFolders } from './folders.js';

/** Runs the task. It succeeds whatever the outcome, since Kubernetes would otherwise skip the step that publishes. */
export async function agentStep(task: Task, folders: PodFolders, host: Host): Promise<number> {
  if (loadReport(folders.result)) {
    say(`${task.id}: finished in an earlier pod, so the agent does not run.`);
    return 0;
  }
  const stopping = new AbortController();
  process.on('SIGTERM', () => stopping.abort());
  const { outcome } = await runTask(task, folders, host, { signal: stopping.signal, isInPod: true });
  if (outcome === 'stopped') throw new SbxError('setup-failed', 'its pod was stopped.');
  return 0;
}
