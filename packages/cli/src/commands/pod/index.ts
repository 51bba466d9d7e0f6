import { join, resolve } from 'node:path';
import type { Command } from 'commander';
import type { Host } from '#core/internal/model.js';
import { readChoice } from '#core/internal/settings.js';
import { loadState } from '#core/internal/state.js';
import { quoted, SbxError } from '#core/internal/text.js';
import type { Task } from '../batch/task.js';
import { asAction, type Invocation } from '../invocation.js';
import { agentStep } from './agent-step.js';
import { cloneStep } from './clone-step.js';
import { STEPS, type Step, type StoredTask } from './contract.js';
import { foldersOf, type PodFolders } from './folders.js';
import { withForgeToken } from './forge.js';
import { publishStep } from './publish-step.js';

const WORK: Record<Step, (task: Task, folders: PodFolders, host: Host) => Promise<number>> = {
  clone: cloneStep,
  agent: agentStep,
  publish: publishStep,
};

export function definePod(command: Command): void {
  command
    .addHelpText(
      'after',
      `\nThe steps are ${STEPS.join(', ')}. The Job from sbx export kubernetes runs them for you.`,
    )
    .action(asAction(runStep));
}

async function runStep({ args: [name = '', folder = ''], host }: Invocation): Promise<number> {
  const step = readChoice(name, STEPS) as Step;
  const root = resolve(host.cwd, folder);
  const file = join(root, 'tasks', `${host.environment.JOB_COMPLETION_INDEX ?? 0}.json`);
  const task = loadState<StoredTask>(file);
  if (!task) {
    throw new SbxError(
      'bad-input',
      `${quoted(file)} holds no task. This command is for the pods of sbx export kubernetes.`,
    );
  }
  try {
    return await WORK[step](
      task,
      foldersOf(task, root),
      step === 'agent' ? host : withForgeToken(task.repo, host),
    );
  } catch (error) {
    // A pod's name says only which index it has.
    throw error instanceof SbxError ? new SbxError(error.code, `${task.id}: ${error.message}`) : error;
  }
}
