import { renameSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { reach, readConfined } from '../host/confined.js';
import {
  attempt,
  listFolder,
  lstat,
  makePrivateFolder,
  MEGABYTE,
  readBytes,
  removeTree,
} from '../host/files.js';
import type { Host } from '../host/host.js';
import { openUp, walk } from '../review/tree.js';
import { openGit } from './git.js';
import {
  changedRefs,
  forgetCommits,
  loadCommits,
  objectsOf,
  privateGitOf,
  saveCommits,
  type CommitRecord,
  type Refs,
} from './record.js';

const OBJECT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
const OBJECT_FILE = /^objects\/([0-9a-f]{2}\/[0-9a-f]{38,62}|pack\/pack-[0-9a-f]+\.pack)$/;
// The rules of git-check-ref-format(1).
// oxlint-disable-next-line no-control-regex
const NOT_IN_A_REF = /[\x00-\x20\x7f~^:?*[\\]|\.\.|@\{|\/[/.]|\.lock(\/|$)|[/.]$|[\udc80-\udcff]/u;

const isRefName = (name: string): boolean => name.startsWith('refs/') && !NOT_IN_A_REF.test(name);

/**
 * Takes the refs and objects out of the private git folder, as plain files, and removes it. Its config, hooks,
 * index, alternates and pack indexes are never read. If nothing is new, the whole folder goes.
 */
export async function collect(folder: string, host: Host): Promise<CommitRecord | undefined> {
  let record = loadCommits(folder);
  if (record && !record.end) {
    openUp(privateGitOf(folder));
    await takeObjects(record, folder, host);
    record = { ...record, end: readRefs(privateGitOf(folder), record) };
    saveCommits(folder, record);
  }
  const isNew = record !== undefined && changedRefs(record).length > 0;
  if (isNew) attempt(() => removeTree(privateGitOf(folder)));
  else forgetCommits(folder);
  return isNew ? record : undefined;
}

async function takeObjects(record: CommitRecord, folder: string, host: Host): Promise<void> {
  const packs = makePrivateFolder(join(objectsOf(folder), 'pack'));
  walk(privateGitOf(folder), 'objects', (path, { kind }, place) => {
    if (kind !== 'file' || !OBJECT_FILE.test(path) || lstat(join(folder, path))) return;
    makePrivateFolder(dirname(join(folder, path)));
    renameSync(place, join(folder, path));
  });
  for (const pack of listFolder(packs).filter((name) => name.endsWith('.pack'))) {
    if (lstat(join(packs, pack.replace(/pack$/, 'idx')))) continue;
    // A pack that is damaged stays unread, and any commit that needs it is reported.
    await openGit(record, folder, host)(['index-pack', join(packs, pack)]).catch(() => {});
  }
}

function readRefs(common: string, { repository, start }: CommitRecord): Refs {
  const tips: Refs['tips'] = {};
  const add = (ref = '', id = ''): void => void (isRefName(ref) && OBJECT_ID.test(id) && (tips[ref] = id));
  const packed = attempt(() =>
    reach(common, 'packed-refs', (file) => readBytes(file, { follow: false, limit: 256 * MEGABYTE })),
  );
  for (const [id, ref] of (packed?.toString() ?? '').split('\n').map((line) => line.split(' '))) add(ref, id);
  walk(common, 'refs', (ref, { kind }) => {
    if (kind === 'file') add(ref, readConfined(common, ref)?.trim());
  });
  // Older stashes exist only in the log, and may hold the user's own uncommitted work.
  for (const line of readConfined(common, 'logs/refs/stash')?.split('\n') ?? []) {
    const id = line.split(' ')[1] ?? '';
    if (id !== tips['refs/stash']) add(`refs/stash-${id.slice(0, 8)}`, id);
  }

  const own = relative(repository.commonFolder, repository.gitFolder);
  const head = readConfined(common, join(own, 'HEAD'))?.trim() ?? '';
  if (OBJECT_ID.test(head)) return { tips, head: { commit: head } };
  const named = head.replace(/^ref: /, '');
  const ref = named.startsWith('refs/heads/') && isRefName(named) ? named : start.head.ref;
  return { tips, head: ref ? { ref, commit: tips[ref] } : start.head };
}
