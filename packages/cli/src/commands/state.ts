import { join } from 'node:path';
import type { Command } from 'commander';
import { addSettings, confirm, print, printJson, say, settingsOf } from '#core/internal/command.js';
import { filesUnder, findProject, listFolder, lstat, removeTree } from '#core/internal/host.js';
import { isWithin, type Host } from '#core/internal/model.js';
import { findPreset } from '#core/internal/preset.js';
import { withProgress } from '#core/internal/progress.js';
import {
  homeRecordOf,
  homesFolder,
  liveRuns,
  loadState,
  type HomeRecord,
  type RunRecord,
} from '#core/internal/state.js';
import { byteSize, SbxError, table } from '#core/internal/text.js';
import { asAction, type Invocation } from './invocation.js';
import { localTime } from './local-time.js';

interface StoredItem {
  kind: 'home' | 'login';
  /** The preset's. */
  name: string;
  /** Missing for what all projects share. */
  project?: string;
  lastUsed?: string;
  path: string;
  bytes: number;
}

export function defineState(state: Command): void {
  state
    .command('list')
    .description('list private homes and logins')
    .option('--json', 'as JSON')
    .action(asAction(list));
  addSettings(state.command('reset [preset]').description("delete this project's private homes"), ['project'])
    .option('--all', "every project's homes, and the logins")
    .option('--yes', 'delete without asking')
    .action(asAction(reset));
}

function listStored(host: Host): StoredItem[] {
  const below = (folder: string): [name: string, path: string][] =>
    listFolder(folder).map((name) => [name, join(folder, name)]);
  const sizeOf = (folder: string): number =>
    filesUnder(folder).reduce((sum, file) => sum + (lstat(join(folder, file))?.size ?? 0), 0);
  const homes = below(homesFolder(host)).flatMap(([name, folder]) =>
    below(folder).map(([, path]): StoredItem => {
      const { project, lastUsed } = loadState<HomeRecord>(homeRecordOf(join(path, 'home'))) ?? {};
      return { kind: 'home', name, project, lastUsed, path, bytes: sizeOf(path) };
    }),
  );
  const logins = below(join(host.folders.state, 'logins')).map(([name, path]): StoredItem => ({
    kind: 'login',
    name,
    lastUsed: lstat(path)?.mtime.toISOString(),
    path,
    bytes: sizeOf(path),
  }));
  return [...homes, ...logins];
}

const describe = (items: StoredItem[]): string =>
  table([
    ['PRESET', 'KIND', 'PROJECT', 'LAST USED', 'SIZE'],
    ...items.map(({ name, kind, project, lastUsed, bytes }) => [
      name,
      kind,
      project ?? '(all)',
      lastUsed ? localTime(lastUsed) : '',
      byteSize(bytes),
    ]),
  ]);

function list({ options, host }: Invocation<{ json?: boolean }>): void {
  const items = listStored(host);
  if (options.json) printJson(items);
  else print(items.length > 0 ? describe(items) : 'No private home or login is kept yet.');
}

async function reset({
  args: [wanted],
  options,
  command,
  host,
}: Invocation<{ all?: boolean; yes?: boolean }>): Promise<number> {
  const name = wanted === undefined ? undefined : (await findPreset(wanted, host)).name;
  const project = findProject(host, settingsOf(command, host).project);
  const chosen = listStored(host).filter(
    (item) => (name === undefined || item.name === name) && (options.all || item.project === project),
  );
  if (chosen.length === 0) {
    say(`nothing is kept${options.all ? '' : ' for this project. For shared homes and logins, add --all'}.`);
    return 0;
  }
  await refuseInUse(chosen, host);
  print(describe(chosen));
  if (!(await confirm('Delete these, with the history in them?', options.yes))) return 1;
  // A run may have started while the question was open.
  await refuseInUse(chosen, host);
  withProgress('removing', () => chosen.forEach(({ path }) => removeTree(path)));
  say('deleted.');
  return 0;
}

async function refuseInUse(chosen: StoredItem[], host: Host): Promise<void> {
  const uses = ({ preset = '_command', project, home }: RunRecord, item: StoredItem): boolean =>
    item.kind === 'home' && home !== undefined
      ? isWithin(home, item.path)
      : item.name === preset && (item.project ?? project) === project;
  const running = (await liveRuns(host)).find((run) => chosen.some((item) => uses(run, item)));
  if (!running) return;
  throw new SbxError('bad-input', `run ${running.id} (${running.name}) is using one of these. End it first.`);
}
