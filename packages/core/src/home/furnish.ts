import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { reach, readConfined, writeConfined } from '../host/confined.js';
import { attempt, lstat, makePrivateFolder } from '../host/files.js';
import { load, store } from '../host/stored.js';
import type { Plan } from '../plan/plan.js';
import type { HomeFiles } from '../policy/policy.js';
import { contentOf, type UserFile } from './copy-in.js';
import { formatSettings, merge, parseSettings, unmerge, type Json } from './json.js';

/** What sbx put in a home, so that the next run can update it or take it back. */
export interface HomeRecord {
  agent?: string;
  /** Missing for a home that all projects share. */
  project?: string;
  lastUsed: string;
  copied: Record<string, { stamp: string; settings?: Json }>;
  written: HomeFiles;
}

export const homeRecordOf = (storage: string): string => join(dirname(storage), 'home.json');

/** Brings a private home up to date with the user's files and the preset's. The agent's own changes stay. */
export function furnishHome(plan: Plan, copies: UserFile[], layers: HomeFiles[]): void {
  const home = makePrivateFolder(plan.home.storage);
  const earlier = load<HomeRecord>(homeRecordOf(home));
  const written = layers.reduce((all, layer) => merge(all, layer) as HomeFiles, {});
  // Where the user has a text file of the same name, the preset's text follows theirs.
  const extended = copies.filter(({ path }) => typeof written[path] === 'string');
  for (const file of extended) {
    written[file.path] = `${contentOf(file) as Buffer}\n${written[file.path] as string}`;
  }
  const copied = copyChanged(
    home,
    copies.filter((file) => !extended.includes(file)),
    earlier?.copied ?? {},
  );
  for (const path of Object.keys({ ...earlier?.written, ...written })) {
    update(home, path, earlier?.written[path], written[path]);
  }
  if (plan.policy.home === 'tmp') return;
  const project = plan.policy.home === 'project' ? plan.project : undefined;
  const record: HomeRecord = {
    agent: plan.agent?.name,
    project,
    lastUsed: new Date().toISOString(),
    copied,
    written,
  };
  store(homeRecordOf(home), record);
}

function copyChanged(home: string, copies: UserFile[], earlier: HomeRecord['copied']): HomeRecord['copied'] {
  const copied: HomeRecord['copied'] = {};
  for (const file of copies) {
    const { path, stamp, mode } = file;
    const before = earlier[path];
    if (before?.stamp === stamp && lstat(join(home, path))) {
      copied[path] = before;
      continue;
    }
    const content = contentOf(file);
    if (Buffer.isBuffer(content)) writeConfined(home, path, content, mode | 0o600);
    else update(home, path, before?.settings, content);
    copied[path] = { stamp, settings: Buffer.isBuffer(content) ? undefined : content };
  }
  for (const [path, { settings }] of Object.entries(earlier)) {
    if (copied[path]) continue;
    if (settings) update(home, path, settings, undefined);
    else remove(home, path);
  }
  return copied;
}

/** Replaces what sbx wrote to a file last time with what it writes now. */
export function update(
  home: string,
  path: string,
  before: string | Json | undefined,
  now: string | Json | undefined,
): void {
  const text = readConfined(home, path);
  if (typeof now === 'string') {
    if (text === undefined || now !== before) writeConfined(home, path, now);
  } else if (typeof before === 'string' && !now) {
    if (text === before) remove(home, path);
  } else {
    const current = parseSettings(text ?? '');
    const next = merge(unmerge(current, before) ?? {}, now ?? {});
    // A file that cannot be read may be half written by another run. It is left for the agent to judge.
    if (current && !isDeepStrictEqual(next, current)) writeConfined(home, path, formatSettings(next));
  }
}

const remove = (home: string, path: string): void => attempt(() => reach(home, path, (held) => rmSync(held)));
