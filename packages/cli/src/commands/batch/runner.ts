import type { Host } from '#core/internal/model.js';
import { findPreset } from '#core/internal/preset.js';
import type { Settings } from '#core/internal/settings.js';
import { attempt, errnoOf, messageOf, SbxError } from '#core/internal/text.js';
import { cloneTask } from './clone.js';
import { collectGarbageRegularly } from './collect-garbage.js';
import { listDifferences } from './differences.js';
import { loadReport, publishTask, refuseTakenBranch } from './publish.js';
import type { BatchFile } from './read-file.js';
import { checkPush, fetchRepository } from './remote.js';
import { readSource, workTreeOf, type SourceRepository } from './repository.js';
import { listTaskArguments } from './request.js';
import { countTokens, hasWorkLeft, loadCurrentReport, loadRow, waitingRow, type Row } from './row.js';
import { runTask } from './run.js';
import type { BatchStore } from './store.js';
import { branchOf, digestTask, hasSucceeded, isUrl, refOf, type Task } from './task.js';

const FIGURES_EVERY_MS = 500;

export interface RunnerOptions {
  jobs: number;
  push?: boolean;
  flags: Settings;
  signal: AbortSignal;
  /** Called once the file has passed its checks. */
  onBegin: () => void;
  /** Called when a running task's tokens or refusals have grown. */
  onFigures: (row: Row) => void;
  /** Called when a task begins, and when it ends. */
  onChange: (row: Row) => void;
  onDifference: (repo: string, difference: string) => void;
}

/** Takes the tasks of a batch through their three steps on this machine, a few at a time. */
export class BatchRunner {
  /** Each is read once, so that all its tasks start from one commit. */
  readonly #sources = new Map<string, Promise<SourceRepository>>();
  readonly #described = new Set<string>();
  /** For each agent that turned out to be missing or to have no key, the error. Its other tasks are not cloned. */
  readonly #unusableAgents = new Map<string, unknown>();
  readonly #batch: BatchFile;
  readonly #store: BatchStore;
  readonly #host: Host;
  readonly #options: RunnerOptions;

  constructor(batch: BatchFile, store: BatchStore, host: Host, options: RunnerOptions) {
    this.#batch = batch;
    this.#store = store;
    this.#host = host;
    this.#options = options;
  }

  /** Does what is left, and updates the rows. Throws only for a fault in the file, before anything starts. */
  async run(rows: Row[]): Promise<void> {
    const { jobs, push, signal } = this.#options;
    const left = rows.filter((row) => hasWorkLeft(row, push));
    for (const { task } of left) await this.#refuseUnusable(task);
    for (const row of left) if (!hasSucceeded(row.state)) Object.assign(row, waitingRow(row.task));
    this.#options.onBegin();
    const queue = left.values();
    const afterTask = collectGarbageRegularly();
    const work = async (): Promise<void> => {
      for (const row of queue) if (!signal.aborted) await this.#completeTask(row).then(afterTask);
    };
    await Promise.all(Array.from({ length: Math.min(jobs, left.length) }, work));
  }

  async #refuseUnusable(task: Task): Promise<void> {
    let key = 'preset';
    try {
      listTaskArguments(task, await findPreset(task.preset, this.#host));
      key = 'repo';
      if (!isUrl(task.repo)) await this.#openSource(task.repo);
    } catch (error) {
      throw new SbxError('bad-config', `${this.#batch.locate(task, key)}: ${messageOf(error)}`);
    }
  }

  #openSource(repo: string): Promise<SourceRepository> {
    const open = async (): Promise<SourceRepository> => {
      if (!isUrl(repo)) return readSource(repo, this.#host);
      const copy = this.#store.copyOf(repo);
      await fetchRepository(repo, copy, this.#host, this.#options.signal);
      return readSource(copy, this.#host);
    };
    const source = this.#sources.get(repo) ?? open();
    this.#sources.set(repo, source);
    return source;
  }

  async #completeTask(row: Row): Promise<void> {
    const { task } = row;
    const { signal, onChange } = this.#options;
    const mustRun = !hasSucceeded(loadCurrentReport(task, this.#store)?.outcome ?? 'waiting');
    Object.assign(row, { state: 'running', startedAt: Date.now() });
    onChange(row);
    const agent = identifyAgent(task);
    let hasResult = !mustRun;
    try {
      this.#store.updateRecord(task, { failure: undefined });
      if (mustRun && this.#unusableAgents.has(agent)) throw this.#unusableAgents.get(agent);
      const source = await this.#openSource(task.repo);
      if (mustRun) await this.#runAttempt(row, source);
      hasResult = true;
      await this.#publish(task, source);
      Object.assign(row, loadRow(task, this.#store));
    } catch (error) {
      if (['agent-missing', 'no-provider'].includes(errnoOf(error) ?? '')) {
        this.#unusableAgents.set(agent, error);
      }
      if (hasResult) Object.assign(row, loadRow(task, this.#store));
      Object.assign(row, signal.aborted ? { state: 'stopped' } : { state: 'failed', why: messageOf(error) });
      const failure = { digest: digestTask(task), why: messageOf(error) };
      if (!signal.aborted) attempt(() => this.#store.updateRecord(task, { failure }));
    }
    onChange(row);
  }

  async #runAttempt(row: Row, source: SourceRepository): Promise<void> {
    const { task } = row;
    const { flags, push, signal, onDifference } = this.#options;
    const [store, host] = [this.#store, this.#host];
    // Known before any token is spent. It is checked again when the branch is set.
    const replaces = store.loadRecord(task).tips;
    await refuseTakenBranch(task, source, replaces, host);
    if (push) await checkPush(source, { ref: refOf(task), replaces, signal }, host);
    await store.beginAttempt(task);
    const folders = { clone: store.cloneOf(task), result: store.resultOf(task) };
    let isUnsaved = false;
    const watch = this.#watchFigures(row);
    try {
      await cloneTask(task, source, folders.clone, host);
      if (!this.#described.has(task.repo)) {
        this.#described.add(task.repo);
        for (const each of await listDifferences(source, folders.clone, host)) onDifference(task.repo, each);
      }
      const report = await runTask(task, folders, host, {
        workTree: workTreeOf(source),
        projectFile: this.#batch.project && this.#batch.file,
        flags,
        signal,
        onUsage: (usage) => (row.tokens = countTokens(usage)),
        onRefusal: () => row.refusals++,
        onStart: () => (isUnsaved = true),
      });
      isUnsaved = report.isUnsaved ?? false;
    } catch (error) {
      // If the agent ran, the clone has the only copy of its work.
      throw isUnsaved ? new Error(`${messageOf(error)}\nIts files are kept in ${folders.clone}`) : error;
    } finally {
      clearInterval(watch);
      if (!isUnsaved) await store.removeClone(task);
    }
  }

  #watchFigures(row: Row): NodeJS.Timeout {
    let lastTotal = 0;
    return setInterval(() => {
      if (row.tokens + row.refusals === lastTotal) return;
      lastTotal = row.tokens + row.refusals;
      attempt(() => this.#store.saveFigures(row.task, row));
      this.#options.onFigures(row);
    }, FIGURES_EVERY_MS);
  }

  async #publish(task: Task, source: SourceRepository): Promise<void> {
    const { push, signal } = this.#options;
    const [store, host] = [this.#store, this.#host];
    const result = store.resultOf(task);
    const { tip, outcome = 'failed' } = loadReport(result) ?? {};
    if (!tip) return;
    const { tips: replaces, published } = store.loadRecord(task);
    if (published !== tip) {
      store.updateRecord(task, { tips: [...new Set([...replaces, tip])] });
      await publishTask(task, result, source, host, { replaces });
      store.updateRecord(task, { published: tip });
    } else if (push && !(await refuseTakenBranch(task, source, replaces, host, tip))) {
      throw new SbxError(
        'bad-input',
        `${branchOf(task)} was deleted, so it is not pushed. Take the task out of the file.`,
      );
    }
    if (!push || !hasSucceeded(outcome)) return;
    await publishTask(task, result, source, host, { replaces, push, signal });
    store.updateRecord(task, { pushed: tip });
  }
}

/** Equal for tasks that use the same install and key. A local repository's config can choose others. */
const identifyAgent = ({ preset, repo, settings }: Task): string =>
  JSON.stringify([
    preset,
    !isUrl(repo) && repo,
    ...settings.map(({ provider, backend }) => [provider, backend]),
  ]);
