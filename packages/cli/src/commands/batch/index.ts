import { setMaxListeners } from 'node:events';
import { constants } from 'node:os';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { lockFolder } from '#core/internal/batch.js';
import { addSettings, confirm, examples, print, say, settingsOf } from '#core/internal/command.js';
import { lstat, realPath } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { settingKeys } from '#core/internal/settings.js';
import { liveRuns } from '#core/internal/state.js';
import { quoted, SbxError } from '#core/internal/text.js';
import { readCountOption } from '../count-option.js';
import { asAction, type Invocation } from '../invocation.js';
import { printableJson } from '../printable-json.js';
import { FIXED_OPTIONS } from './keys.js';
import { showProgress } from './progress.js';
import { readBatchFile, type BatchFile } from './read-file.js';
import { hasWorkLeft, loadRow, waitingRow, type Row } from './row.js';
import { BatchRunner } from './runner.js';
import { BatchStore } from './store.js';
import { describeRow, summarise } from './summary.js';
import { formatTable, formatTotals } from './table.js';
import { hasSucceeded, nameRepository } from './task.js';
import { refuseUntrusted } from './trust.js';

const MAX_JOBS = 64;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

interface Options {
  jobs: string;
  push?: boolean;
  json?: boolean;
  status?: boolean;
  clean?: boolean;
  yes?: boolean;
}

export function defineBatch(command: Command): void {
  command
    .option('--jobs <count>', 'how many tasks run at once', '4')
    .option('--push', 'push the branch of each task that succeeds to origin')
    .option('--json', 'print a line of JSON for each task, and another whenever it changes')
    .option('--status', 'check the file and show its tasks, without running any')
    .option('--clean', "delete the file's stored results, logs and clones")
    .option('--yes', 'with --clean: delete without asking');
  addSettings(
    command,
    settingKeys().filter((key) => !(key in FIXED_OPTIONS)),
  )
    .addHelpText(
      'after',
      examples([
        ['sbx batch tasks.yaml', 'each task ends as the branch sbx/NAME; a second run does what is left'],
        ['sbx batch tasks.yaml --jobs 8 --push', 'eight at a time, and push those that succeed'],
      ]),
    )
    .action(asAction(batchCommand));
}

async function batchCommand(invocation: Invocation<Options>): Promise<number> {
  const {
    args: [given = ''],
    options,
    host,
  } = invocation;
  const store = new BatchStore(realPath(resolve(host.cwd, given)), host);
  if (options.clean) return whileLocked(given, store, host, () => clean(store, options.yes));
  const batch = readBatchFile(given, host);
  const loadRows = (): Row[] => batch.tasks.map((task) => loadRow(task, store));
  if (options.status) {
    printRows(await markRunning(loadRows(), store, host), store, options);
    return 0;
  }
  refuseUntrusted(batch, host);
  return whileLocked(given, store, host, () => runBatch(batch, loadRows(), store, invocation));
}

/** Shows the tasks that another process is running now. */
async function markRunning(rows: Row[], store: BatchStore, host: Host): Promise<Row[]> {
  const starts = new Map(
    (await liveRuns(host)).map(({ project, started }) => [project, Date.parse(started)]),
  );
  return rows.map((row) => {
    const startedAt = starts.get(store.cloneOf(row.task));
    return startedAt
      ? { ...waitingRow(row.task), ...store.loadFigures(row.task), state: 'running', startedAt }
      : row;
  });
}

async function whileLocked(
  file: string,
  store: BatchStore,
  host: Host,
  work: () => Promise<number>,
): Promise<number> {
  const release = await lockFolder(store.folder, host);
  if (release) return work().finally(release);
  throw new SbxError('bad-input', `${quoted(file)} is already running. Wait for it, or look with --status.`);
}

async function clean(store: BatchStore, yes?: boolean): Promise<number> {
  if (!lstat(store.folder)) {
    say('nothing is stored for this file.');
    return 0;
  }
  say(`${store.folder} has the tasks' results and logs, and any branches of URLs that were not pushed.`);
  if (!(await confirm('Delete it? Branches in your own repositories stay.', yes))) return 1;
  await store.removeAll();
  say('deleted.');
  return 0;
}

async function runBatch(
  batch: BatchFile,
  rows: Row[],
  store: BatchStore,
  { options, command, host }: Invocation<Options>,
): Promise<number> {
  const { push, json } = options;
  const jobs = readCountOption('--jobs', options.jobs, 1, MAX_JOBS);
  const flags = settingsOf(command, host);
  const left = rows.filter((row) => hasWorkLeft(row, push));
  const progress = json ? undefined : showProgress(rows, host);
  const tell = progress?.say ?? say;
  if (left.length < rows.length) {
    tell(`${rows.length - left.length} of ${rows.length} finished in an earlier run.`);
  }
  const stopping = new AbortController();
  let signalStatus = 0;
  for (const name of STOP_SIGNALS) {
    process.on(name, () => {
      if (signalStatus && name === 'SIGINT') process.exit(signalStatus);
      signalStatus = 128 + constants.signals[name];
      stopping.abort();
    });
  }
  setMaxListeners(MAX_JOBS, stopping.signal);
  const hasOneRepository = new Set(batch.tasks.map(({ repo }) => repo)).size === 1;
  const printChanged = (changed: Row[]): void => {
    if (json) printRows(changed, store, options);
  };
  const runner = new BatchRunner(batch, store, host, {
    jobs,
    push,
    flags,
    signal: stopping.signal,
    onBegin: () => printChanged(rows),
    onFigures: (row) => printChanged([row]),
    onChange: (row) => (progress ? progress.onChange(row) : printChanged([row])),
    onDifference: (repo, text) => tell(hasOneRepository ? text : `${nameRepository(repo)}: ${text}`),
  });
  await runner.run(rows).finally(() => progress?.close());
  if (!json) {
    printRows(rows, store, options);
    summarise(left, store, host).forEach(say);
  }
  if (signalStatus) say('stopped. The same command goes on with what is left.');
  return signalStatus || (rows.every(({ state }) => hasSucceeded(state)) ? 0 : 1);
}

function printRows(rows: Row[], store: BatchStore, { json }: Options): void {
  if (json) for (const row of rows) print(printableJson(describeRow(row, store)));
  else print(`${formatTable(rows)}\n${formatTotals(rows)}`);
}
