import { join } from 'node:path';
import { confirm } from '#core/command/ask.js';
import { settingsOf } from '#core/command/options.js';
import { print, printJson, say } from '#core/command/output.js';
import { SbxError } from '#core/errors.js';
import { homeRecordOf, type HomeRecord } from '#core/home/furnish.js';
import { homesFolder } from '#core/home/storage.js';
import { listFolder, lstat, removeTree } from '#core/host/files.js';
import type { Host } from '#core/host/host.js';
import { isWithin } from '#core/host/paths.js';
import { load } from '#core/host/stored.js';
import { findPreset } from '#core/preset/catalog.js';
import { findProject } from '#core/project/root.js';
import { filesUnder } from '#core/project/tree.js';
import { liveRuns, type RunRecord } from '#core/run/records.js';
import { byteSize, table } from '#core/text/table.js';
import type { Invocation } from '../define/definer.js';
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

function keptState(host: Host): Kept[] {
  const below = (folder: string): [name: string, path: string][] =>
    listFolder(folder).map((name) => [name, join(folder, name)]);
  const sizeOf = (folder: string): number =>
    filesUnder(folder).reduce((sum, file) => sum + (lstat(join(folder, file))?.size ?? 0), 0);
  const homes = below(homesFolder(host)).flatMap(([name, folder]) =>
    below(folder).map(([, path]): Kept => {
      const { project, lastUsed } = load<HomeRecord>(homeRecordOf(join(path, 'home'))) ?? {};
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

export function list({ options, host }: Invocation<{ json?: boolean }>): void {
  const kept = keptState(host);
  if (options.json) printJson(kept);
  else print(kept.length > 0 ? describe(kept) : 'No private home or login is kept yet.');
}

export async function reset({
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
  for (const { path } of doomed) removeTree(path);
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
