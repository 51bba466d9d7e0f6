import { readdirSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { lstat } from '../../host/files.js';
import { holdFolder } from '../../host/held-folder.js';
import { findEntry, walkTree } from '../../host/tree.js';
import type { Host } from '../../model/host.js';
import {
  hasCommits,
  loadCommits,
  privateGitOf,
  repointRecord,
  saveCommits,
  type CommitRecord,
} from '../../state/commit-record.js';
import { attempt } from '../../text/errors.js';
import { takeObjects } from './collect.js';
import { beginSync, importRefs } from './exchange.js';
import { openGit } from './git.js';
import { copyPrivateIndex } from './index-entries.js';
import { isRebasing } from './operations.js';
import { readPrivateRefs } from './private-refs.js';
import { readOperations } from './private-state.js';
import { refreshSandbox } from './refresh.js';

// Keeps the user's repository and the sandbox's in step during a run. Whatever fails here is tried again, and at
// the end of the run it is reported.

const POLL_EVERY_MS = 200;
/** A git command writes several files, so an exchange waits for a quiet poll, but no more than this many. */
const MAX_BUSY_POLLS = 3;
const MAX_FAILURES = 3;
const SHARED_FILES = ['packed-refs', 'logs/refs/stash', 'reftable/tables.list'];
const CHECKOUT_FILES = [
  'HEAD',
  'index',
  'MERGE_HEAD',
  'CHERRY_PICK_HEAD',
  'REVERT_HEAD',
  'rebase-merge',
  'rebase-apply',
];

export interface LiveExchange {
  /** Resolves when the exchange that is under way has ended. */
  stop: () => Promise<void>;
}

export function startExchange(folder: string, host: Host): LiveExchange {
  let watched = loadCommits(folder) as CommitRecord;
  const project = holdFolder(watched.project);
  let [seen, exchanged] = ['', ''];
  let [busyPolls, failures] = [0, 0];
  let running: Promise<void> | undefined;

  const followRename = (): void => {
    const path = project.locate();
    const record = path === watched.project ? undefined : loadCommits(folder);
    if (!record) return;
    watched = repointRecord(record, path);
    saveCommits(folder, watched);
  };
  const poll = async (): Promise<void> => {
    followRename();
    const stamp = `${stampSandbox(folder, watched)}\n${stampUser(watched)}`;
    const isQuiet = stamp === seen;
    seen = stamp;
    if (stamp === exchanged || !hasCommits(folder)) return;
    if (!isQuiet && ++busyPolls < MAX_BUSY_POLLS) return;
    busyPolls = 0;
    const isDone = await exchange(folder, host).catch(() => ++failures >= MAX_FAILURES);
    if (!isDone) return;
    exchanged = stamp;
    failures = 0;
  };
  const timer = setInterval(() => {
    running ??= poll()
      .catch(() => {})
      .finally(() => (running = undefined));
  }, POLL_EVERY_MS).unref();
  return {
    async stop() {
      clearInterval(timer);
      await running;
      attempt(followRename);
      project.close();
    },
  };
}

/** Returns false if git is at work on either side, so that it must be tried again. */
async function exchange(folder: string, host: Host): Promise<boolean> {
  const record = loadCommits(folder) as CommitRecord;
  const common = privateGitOf(folder);
  const { commonFolder } = record.repository;
  const gitFolders = (record.checkouts ?? []).map(({ gitFolder }) => gitFolder);
  const isLocked = (root: string): boolean =>
    gitFolders.some((each) => findEntry(root, join(each, 'index.lock')));
  if (isLocked(common) || isLocked(commonFolder)) return false;

  const stamp = stampSandbox(folder, record);
  const isUnchanged = (): boolean => stampSandbox(folder, record) === stamp;
  const end = readPrivateRefs(common, record);
  const operations = readOperations(common, record);
  for (const gitFolder of gitFolders) copyPrivateIndex(folder, gitFolder);
  if (!isUnchanged()) return false;
  // A rebase cannot come back, so the user's HEAD and index wait for its end.
  const isHeld = gitFolders.some(
    (each) => isRebasing(common, each) && operations[each]?.digest !== findShared(record, each),
  );
  if (isHeld) return true;
  takeObjects(common, '', folder, 'copy');

  const transfer = { git: openGit(record, folder, host), record, folder, host };
  const sync = { ...(await beginSync(transfer, end, { operations })), isLive: true };
  // What a step could not do is reported at the end of the run.
  await importRefs(sync, { operations });
  return refreshSandbox(sync, isUnchanged);
}

const findShared = ({ checkouts }: CommitRecord, gitFolder: string): string | undefined =>
  checkouts?.find((checkout) => checkout.gitFolder === gitFolder)?.operation;

const listWatched = ({ checkouts = [] }: CommitRecord): string[] => [
  ...SHARED_FILES,
  ...checkouts.flatMap(({ gitFolder }) => CHECKOUT_FILES.map((name) => join(gitFolder, name))),
];

const formatStamp = (stats?: Stats): string => `${stats?.ino}@${stats?.ctimeMs}`;

function stampSandbox(folder: string, record: CommitRecord): string {
  const common = privateGitOf(folder);
  const stamps = listWatched(record).map((path) => formatStamp(findEntry(common, path)?.stats));
  walkTree(common, 'refs', (path, { kind, stats }) => {
    if (kind === 'file') stamps.push(`${path} ${formatStamp(stats)}`);
  });
  return stamps.join();
}

/** Git writes a ref by renaming it into its folder, so the folders tell of every change, however many refs there are. */
function stampUser(record: CommitRecord): string {
  const { commonFolder } = record.repository;
  const folders = [join(commonFolder, 'refs')];
  for (const folder of folders) {
    const entries = attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];
    folders.push(...entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name)));
  }
  const files = listWatched(record).map((path) => join(commonFolder, path));
  return [...folders, ...files].map((path) => formatStamp(lstat(path))).join();
}
