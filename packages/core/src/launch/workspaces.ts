import type { Host } from '../model/host.js';
import type { Policy } from '../model/policy.js';
import type { Workspace } from '../plan/workspace.js';
import { hasWaiting } from '../state/places.js';
import { SbxError } from '../text/errors.js';
import { directWorkspace, recoverReports, type ShowReport } from '../workspaces/direct/workspace.js';
import type { HeldCommits } from '../workspaces/review/held-commits.js';

const loadCommitWorkspace = () => import('../workspaces/commit/workspace.js');

/** Lets a review hold commits too, without knowing how they are made or imported. */
export const heldCommits: HeldCommits = {
  arrangePlan: async (...args) => (await loadCommitWorkspace()).planCommits(...args),
  prepare: async (...args) => (await loadCommitWorkspace()).preparePrivateGit(...args),
  collect: async (...args) => (await loadCommitWorkspace()).collectForReview(...args),
  import: async (...args) => (await loadCommitWorkspace()).importCommits(...args),
};

export async function chooseWorkspace({ review, git }: Policy): Promise<Workspace> {
  if (review && git === 'push') {
    throw new SbxError(
      'bad-input',
      '--git push cannot be used with --review, which holds commits back until you apply them. Use --git commit, or leave out --review. A project on a disk that ignores case is always reviewed.',
    );
  }
  if (review) return (await import('../workspaces/review/workspace.js')).createReviewWorkspace(heldCommits);
  if (git === 'read-only') return directWorkspace;
  return (await loadCommitWorkspace()).createCommitWorkspace(directWorkspace);
}

/**
 * Finishes what the project's killed runs left, whichever workspace they had. A killed review needs nothing here:
 * whoever next takes its lock finishes it.
 */
export async function recoverWorkspaces(
  project: string,
  host: Host,
  { onUnseenReport, onNotice }: { onUnseenReport?: ShowReport; onNotice?: (message: string) => void },
): Promise<void> {
  try {
    // Commits go first, so that the check of the files finds the run's worktrees and submodules in place.
    if (!hasWaiting('commits', project, host)) return;
    const { recoverCommits, describeCommits } = await loadCommitWorkspace();
    for (const message of describeCommits(await recoverCommits(project, host))) {
      onNotice?.(`from an earlier run: ${message}`);
    }
  } finally {
    await recoverReports(project, host, onUnseenReport);
  }
}
