import { appendFileSync, createReadStream, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { parseRemoteRefs, runGit, saveState } from '#core/internal/batch.js';
import { lstat, makePrivateFolder } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { loadState } from '#core/internal/state.js';
import { DEFAULT_AUTHOR } from '../batch/clone.js';
import { git, type SourceRepository } from '../batch/repository.js';
import { RESULT_FILES, type Task } from '../batch/task.js';
import { askForge } from './forge.js';

const RECORD = 'branch.json';
const FILES = [RESULT_FILES.report, RESULT_FILES.output, RESULT_FILES.decisions, RESULT_FILES.bundle, RECORD];
/** Forges refuse large files. */
const LARGEST_FILE = 20 * 2 ** 20;
/** To look for deltas, git would hold many parts in the pod's memory at once. */
const NO_DELTAS = ['-c', 'pack.window=0'];
const IDENTITY = ['-c', `user.name=${DEFAULT_AUTHOR.name}`, '-c', `user.email=${DEFAULT_AUTHOR.email}`];

/** What became of the task's branch. */
export interface BranchRecord {
  /** Every commit that it was to be set to, each recorded before the branch moves. */
  tips: string[];
  pushed?: string;
}

/** A range of a result file, and its name in the report's commit. */
interface Part {
  name: string;
  start: number;
}

export const loadBranchRecord = (folder: string): BranchRecord =>
  loadState<BranchRecord>(join(folder, RECORD)) ?? { tips: [] };

export const saveBranchRecord = (folder: string, record: BranchRecord): void =>
  saveState(join(folder, RECORD), record);

/** The ref on the forge whose commits hold a task's result folder. It is all the state that a Job has. */
export class ReportRef {
  readonly #name: string;
  readonly #url: string;
  readonly #source: SourceRepository;
  readonly #host: Host;

  constructor(task: Task, source: SourceRepository, host: Host) {
    this.#name = `refs/sbx/reports/${task.name}`;
    this.#url = task.repo;
    this.#source = source;
    this.#host = host;
  }

  #git(args: string[], input?: string | Buffer): Promise<string> {
    return git(this.#host, this.#source.path, args, input);
  }

  #ask(what: string, args: string[]): Promise<string> {
    return askForge(this.#source, what, args, this.#host);
  }

  /** Where the forge had it at the last fetch or push. Empty if nowhere. */
  #readKnownTip(): Promise<string> {
    return this.#git(['for-each-ref', '--format=%(objectname)', this.#name]);
  }

  async #readForgeTip(): Promise<string> {
    const listing = await this.#ask(`read ${this.#name}`, ['ls-remote', this.#url, this.#name]);
    return parseRemoteRefs(listing).tips.get(this.#name) ?? '';
  }

  /** Whether it was pushed since this pod looked. */
  async hasMoved(): Promise<boolean> {
    return (await this.#readForgeTip()) !== (await this.#readKnownTip());
  }

  /** Writes the forge's latest result, if it has one, into a folder. */
  async fetchInto(folder: string): Promise<void> {
    const name = this.#name;
    makePrivateFolder(folder);
    if (!(await this.#readForgeTip())) return;
    await this.#ask(`fetch ${name}`, ['fetch', '--quiet', '--no-tags', this.#url, `+${name}:${name}`]);
    const present = (await this.#git(['ls-tree', '--name-only', name])).split('\n');
    const place = { cwd: this.#source.path, writable: [], mustFinish: true };
    for (const file of FILES) {
      const path = join(folder, file);
      rmSync(path, { force: true });
      for (const part of present.filter((each) => each.replace(/\.\d+$/, '') === file)) {
        appendFileSync(path, await runGit(this.#host, ['cat-file', 'blob', `${name}:${part}`], place));
      }
    }
  }

  /** Throws if the token may not push. It changes nothing. */
  async checkAccess(): Promise<void> {
    await this.#ask(`push to ${this.#url}`, [
      'push',
      '--dry-run',
      '--force',
      this.#url,
      `HEAD:${this.#name}`,
    ]);
  }

  /** Adds a commit of the folder, if that has changed. Returns the logs that were cut. */
  async push(folder: string, subject: string, { withBundle }: { withBundle: boolean }): Promise<string[]> {
    const entries: string[] = [];
    const cut: string[] = [];
    for (const file of FILES.filter((each) => withBundle || each !== RESULT_FILES.bundle)) {
      const path = join(folder, file);
      const size = lstat(path)?.size;
      if (size === undefined) continue;
      if (size > LARGEST_FILE && file !== RESULT_FILES.bundle) cut.push(file);
      for (const { name, start } of listParts(file, size)) {
        const content = await buffer(createReadStream(path, { start, end: start + LARGEST_FILE - 1 }));
        entries.push(`100644 blob ${await this.#git(['hash-object', '-w', '--stdin'], content)}\t${name}\n`);
      }
    }
    const [tree, known] = [await this.#git(['mktree'], entries.join('')), await this.#readKnownTip()];
    if (known && tree === (await this.#git(['rev-parse', `${known}^{tree}`]))) return cut;
    const commit = await this.#git(
      [...IDENTITY, 'commit-tree', tree, ...(known ? ['-p', known] : [])],
      `${subject}\n`,
    );
    // Without force, so the result of another pod is never replaced.
    const push = ['push', '--quiet', this.#url, `${commit}:${this.#name}`];
    await this.#ask(`push ${this.#name}`, [...NO_DELTAS, ...push]);
    await this.#git(['update-ref', this.#name, commit]);
    return cut;
  }
}

/** The end of a large log is enough. A bundle is of use only whole. */
function listParts(file: string, size: number): Part[] {
  if (size <= LARGEST_FILE || file !== RESULT_FILES.bundle) {
    return [{ name: file, start: Math.max(0, size - LARGEST_FILE) }];
  }
  return Array.from({ length: Math.ceil(size / LARGEST_FILE) }, (_, index) => ({
    name: `${file}.${String(index).padStart(4, '0')}`,
    start: index * LARGEST_FILE,
  }));
}
