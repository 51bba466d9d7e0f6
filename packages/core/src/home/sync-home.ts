import { dirname, join } from 'node:path';
import { writeConfined } from '../host/confined.js';
import { makePrivateFolder } from '../host/files.js';
import { loadState, saveState } from '../state/stored.js';
import type { Plan } from '../model/plan.js';
import type { HomeFiles } from '../model/policy.js';
import type { UserFile } from './copy-in.js';
import { mergeIntoHomeFile, readHomeFile, removeHomeFile } from './home-file.js';
import { coveredSettings, mergeSettings, unmergeSettings } from './json.js';
import { describeFailedMerge, type HomeNotices } from './notices.js';
import { recallSettings, syncCopies, type CopyRecord, type CopyRecords } from './sync-copies.js';

/** What sbx put in a home, so that the next run can update it or take it back. */
export interface HomeRecord {
  agent?: string;
  /** Missing for a home that all projects share. */
  project?: string;
  lastUsed: string;
  copied: CopyRecords;
  written: HomeFiles;
}

type Content = HomeFiles[string] | undefined;

export const homeRecordOf = (storage: string): string => join(dirname(storage), 'home.json');

/** Brings a private home up to date with the user's files and the preset's. The agent's own changes stay. */
export async function syncHome(
  plan: Plan,
  userFiles: UserFile[],
  layers: HomeFiles[],
  notices: HomeNotices,
): Promise<void> {
  const home = makePrivateFolder(plan.home.storage);
  const earlier = loadState<HomeRecord>(homeRecordOf(home));
  const written = layers.reduce((all, layer) => mergeSettings(all, layer) as HomeFiles, {});
  // Appended to the user's settings, a key would land in their last TOML table, or appear twice in YAML.
  for (const { path } of userFiles) {
    const text = written[path];
    if (typeof text !== 'string') continue;
    written[path] = (await (await import('./text-as-settings.js')).readTextAsSettings(path, text)) ?? text;
  }
  // Where the user has a text file of the same name, the preset's text follows theirs.
  const extended = userFiles.filter(({ path }) => typeof written[path] === 'string');
  for (const file of extended) {
    const copy = await (await import('./user-copy.js')).readUserCopy(file, notices);
    if (copy) written[file.path] = `${copy.bytes.toString()}\n${written[file.path] as string}`;
  }
  const others = userFiles.filter((file) => !extended.includes(file));
  const copied = await syncCopies(home, others, earlier?.copied ?? {}, notices);
  for (const path of Object.keys({ ...earlier?.written, ...written })) {
    const before = earlier?.written[path];
    const now = await withUncovered(path, copied[path], before, written[path]);
    const problem = await updateGeneratedFile(home, path, before, now);
    if (!problem) continue;
    notices.always.push(describeFailedMerge(path, problem));
    // The file still holds the earlier settings, which a later run must take back.
    if (before) written[path] = before;
  }
  if (plan.policy.home === 'tmp') return;
  const record: HomeRecord = {
    agent: plan.agent?.name,
    project: plan.policy.home === 'project' ? plan.project : undefined,
    lastUsed: new Date().toISOString(),
    copied,
    written,
  };
  saveState(homeRecordOf(home), record);
}

/** Where sbx stops writing a setting, as after a run with --yolo, the user's own value comes back. */
async function withUncovered(
  path: string,
  copy: CopyRecord | undefined,
  before: Content,
  now: Content,
): Promise<Content> {
  if (!copy || typeof before !== 'object' || typeof now === 'string') return now;
  const dropped = unmergeSettings(before, now);
  const own = dropped === undefined ? undefined : await recallSettings(path, copy);
  return own ? (mergeSettings(coveredSettings(own, dropped), now ?? {}) as Content) : now;
}

/** Replaces what sbx wrote to a file last time with what it writes now. Returns the reason if it cannot. */
async function updateGeneratedFile(
  home: string,
  path: string,
  before: Content,
  now: Content,
): Promise<string | undefined> {
  if (typeof now === 'string') {
    if (now !== before || readHomeFile(home, path).kind === 'missing') writeConfined(home, path, now);
    return undefined;
  }
  if (typeof before !== 'string') return mergeIntoHomeFile(home, path, { before, now });
  const found = readHomeFile(home, path);
  if (found.kind === 'read' && found.bytes.toString() === before) removeHomeFile(home, path);
  return now && mergeIntoHomeFile(home, path, { now });
}
