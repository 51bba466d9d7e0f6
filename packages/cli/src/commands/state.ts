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
import { localTime } from './running.js';

interface Kept {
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

function keptState(host: Host): Kept[] {
  const below = (folder: string): [name: string, path: string][] =>
    listFolder(folder).map((name) => [name, join(folder, name)]);
  const sizeOf = (folder: string): number =>
    filesUnder(folder).reduce((sum, file) => sum + (lstat(join(folder, file))?.size ?? 0), 0);
  const homes = below(homesFolder(host)).flatMap(([name, folder]) =>
    below(folder).map(([, path]): Kept => {
      const { project, lastUsed } = loadState<HomeRecord>(homeRecordOf(join(path, 'home'))) ?? {};
      return { kind: 'home', name, project, lastUsed, path, bytes: sizeOf(path) };
    }),
  );
  const logins = below(join(host.folders.state, 'logins')).map(([name, path]): Kept => ({
    kind: 'login',
    name,
    lastUsed: lstat(path)?.mtime.toISOString(),
    path,
    bytes: sizeOf(path),
  }));
  return [...homes, ...logins];
}

const describe = (kept: Kept[]): string =>
  table([
    ['PRESET', 'KIND', 'PROJECT', 'LAST USED', 'SIZE'],
    ...kept.map(({ name, kind, project, lastUsed, bytes }) => [
      name,
      kind,
      project ?? '(all)',
      lastUsed ? localTime(lastUsed) : '',
      byteSize(bytes),
    ]),
  ]);

function list({ options, host }: Invocation<{ json?: boolean }>): void {
  const kept = keptState(host);
  if (options.json) printJson(kept);
  else print(kept.length > 0 ? describe(kept) : 'No private home or login is kept yet.');
}

async function reset({
  args: [wanted],
  options,
  command,
  host,
}: Invocation<{ all?: boolean; yes?: boolean }>): Promise<number> {
  const name = wanted === undefined ? undefined : (await findPreset(wanted, host)).name;
  const project = findProject(host, settingsOf(command, host).project);
  const doomed = keptState(host).filter(
    (kept) => (name === undefined || kept.name === name) && (options.all || kept.project === project),
  );
  if (doomed.length === 0) {
    say(`nothing is kept${options.all ? '' : ' for this project. For shared homes and logins, add --all'}.`);
    return 0;
  }
  await refuseInUse(doomed, host);
  print(describe(doomed));
  if (!(await confirm('Delete these, with the history in them?', options.yes))) return 1;
  // A run may have started while the question was open.
  await refuseInUse(doomed, host);
  withProgress('removing', () => doomed.forEach(({ path }) => removeTree(path)));
  say('deleted.');
  return 0;
}

async function refuseInUse(doomed: Kept[], host: Host): Promise<void> {
  const uses = ({ preset = '_command', project, home }: RunRecord, kept: Kept): boolean =>
    kept.kind === 'home' && home !== undefined
      ? isWithin(home, kept.path)
      : kept.name === preset && (kept.project ?? project) === project;
  const running = (await liveRuns(host)).find((run) => doomed.some((kept) => uses(run, kept)));
  if (!running) return;
  throw new SbxError('bad-input', `run ${running.id} (${running.name}) is using one of these. End it first.`);
}
