import { renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  commitsFolderOf,
  projectKey,
  recoverWorkspaces,
  reviewFolderOf,
  saveState,
  settingsCopiesOf,
} from '#core/internal/batch.js';
import { listFolder, lstat, removeTree } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { loadState } from '#core/internal/state.js';
import { nameRepository, uniqueRepositoryName, type Task } from './task.js';

/** What became of a task's results. */
export interface TaskRecord {
  /** Every commit that its branch was to be set to, each saved before the branch moves. */
  tips: string[];
  /** The last of them that reached the repository, and the last that was pushed. */
  published?: string;
  pushed?: string;
  /** What went wrong outside its sandbox at the last try, with the task's digest then. */
  failure?: { digest: string; why: string };
}

/** What a running task has used so far, for another process to show. */
interface Figures {
  tokens: number;
  refusals: number;
}

/** The folder in which one batch file keeps its tasks' state. No sandbox sees more of it than its own clone. */
export class BatchStore {
  readonly folder: string;
  readonly #host: Host;

  constructor(file: string, host: Host) {
    this.folder = join(host.folders.state, 'batches', projectKey(file));
    this.#host = host;
  }

  resultOf({ id }: Task): string {
    return join(this.folder, 'tasks', id, 'result');
  }

  cloneOf({ id, repo }: Task): string {
    return join(this.folder, 'clones', id, nameRepository(repo));
  }

  /** The bare copy of a URL's repository, which is where its branches go. */
  copyOf(url: string): string {
    return join(this.folder, 'repositories', `${uniqueRepositoryName(url)}.git`);
  }

  #recordOf({ id }: Task): string {
    return join(this.folder, 'tasks', id, 'record.json');
  }

  loadRecord(task: Task): TaskRecord {
    return loadState<TaskRecord>(this.#recordOf(task)) ?? { tips: [] };
  }

  updateRecord(task: Task, changes: Partial<TaskRecord>): void {
    saveState(this.#recordOf(task), { ...this.loadRecord(task), ...changes });
  }

  #figuresOf({ id }: Task): string {
    return join(this.folder, 'tasks', id, 'figures.json');
  }

  loadFigures(task: Task): Figures {
    const { tokens = 0, refusals = 0 } = loadState<Figures>(this.#figuresOf(task)) ?? {};
    return { tokens, refusals };
  }

  saveFigures(task: Task, { tokens, refusals }: Figures): void {
    saveState(this.#figuresOf(task), { tokens, refusals });
  }

  /** Makes room for a new attempt. The last result is kept, since its work may be on no branch. */
  async beginAttempt(task: Task): Promise<void> {
    await this.removeClone(task);
    removeTree(this.#figuresOf(task));
    this.updateRecord(task, { published: undefined, pushed: undefined });
    const result = this.resultOf(task);
    if (!lstat(result)) return;
    const previous = join(dirname(result), 'previous');
    removeTree(previous);
    renameSync(result, previous);
  }

  removeClone(task: Task): Promise<void> {
    return this.#removeClones(dirname(this.cloneOf(task)));
  }

  async removeAll(): Promise<void> {
    const clones = join(this.folder, 'clones');
    for (const id of listFolder(clones)) await this.#removeClones(join(clones, id));
    removeTree(this.folder);
  }

  /** What a killed run left must go with its clone, or it would land in the next one at that path. */
  async #removeClones(parent: string): Promise<void> {
    for (const clone of listFolder(parent).map((name) => join(parent, name))) {
      await recoverWorkspaces(clone, this.#host, { onUnseenReport: () => true }).catch(() => {});
      for (const folderOf of [commitsFolderOf, reviewFolderOf, settingsCopiesOf]) {
        removeTree(folderOf(clone, this.#host));
      }
    }
    removeTree(parent);
  }
}
