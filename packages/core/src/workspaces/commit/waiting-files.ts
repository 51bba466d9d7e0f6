import * as fs from 'node:fs';
import { join } from 'node:path';
import { readContent } from '../../host/content.js';
import { hashBlob } from '../../host/digest.js';
import { replaceFile } from '../../host/files.js';
import { runGit } from '../../host/git.js';
import { encodePath, parentOf } from '../../host/names.js';
import { findEntry, withConfinedPath } from '../../host/tree.js';
import type { WaitingVersion } from '../../model/commits.js';
import type { Host } from '../../model/host.js';
import type { Repository } from '../../model/repository.js';
import { readRepository } from '../../project/git-layout.js';
import { loadState, saveState } from '../../state/stored.js';
import { succeeds } from '../../text/errors.js';
import { decodeName, type Git } from './git.js';
import { listIndex } from './index-entries.js';
import { acceptVersions, type Version } from './origins.js';

// Protected files whose copy in the work tree is behind the index, because git inside could not write it.

/** By path: the index entry that the copy matches, and the one that it should. Empty for no file. */
export type WaitingFiles = Record<string, { has: string; wants: string }>;

const listOf = (gitFolder: string): string => join(gitFolder, 'sbx-waiting.json');

export const loadWaiting = (gitFolder: string): WaitingFiles =>
  loadState<{ files: WaitingFiles }>(listOf(gitFolder))?.files ?? {};

export function saveWaiting(gitFolder: string, files: WaitingFiles): void {
  if (Object.keys(files).length > 0) saveState(listOf(gitFolder), { files });
  else fs.rmSync(listOf(gitFolder), { force: true });
}

/** Whether an index entry is one file or none. A conflict and a submodule have no content to write. */
export const isWritable = (entry: string): boolean => entry === '' || /^1[02]\d+ \w+ 0$/.test(entry);

export function toVersion(path: string, entry: string): Version {
  const [mode = '', id = ''] = (entry || '000000').split(' ');
  return { path, mode, id };
}

/** Whether the file is what an index entry says, and with which line endings. No filter is run. */
export function matchCopy(workTree: string, path: string, entry: string): 'same' | 'crlf' | undefined {
  const name = decodeName(path);
  const found = findEntry(workTree, name);
  if (!found || !entry) return !found && !entry ? 'same' : undefined;
  const { mode, id } = toVersion(path, entry);
  if (found.kind !== (mode === '120000' ? 'link' : 'file')) return undefined;
  const algorithm = id.length === 64 ? 'sha256' : 'sha1';
  const content = readContent(workTree, name, found);
  if (hashBlob(content, algorithm) === id) return 'same';
  const withLineFeeds = Buffer.from(content.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
  return hashBlob(withLineFeeds, algorithm) === id ? 'crlf' : undefined;
}

/** The options keep the inodes of the file and its folders, and so the mounts that protect them in a running sandbox. */
export async function writeCopy(
  git: Git,
  workTree: string,
  path: string,
  { has, wants }: WaitingFiles[string],
  { inPlace = false, keepFolders = false } = {},
): Promise<void> {
  const name = decodeName(path);
  if (!wants) return removeCopy(workTree, name, keepFolders);
  const { mode, id } = toVersion(path, wants);
  const text = await git(['cat-file', 'blob', id]);
  const hasCrlf = matchCopy(workTree, path, has) === 'crlf';
  const content = Buffer.from(hasCrlf ? text.replace(/\r?\n/g, '\r\n') : text, 'latin1');
  const before = findEntry(workTree, name);
  const plain = before?.kind === 'file' ? before.mode & 0o666 : 0o644;
  const permissions = mode === '100755' ? plain | ((plain & 0o444) >> 2) : plain;
  const write = (place: string): void => {
    if (mode === '120000') {
      fs.rmSync(encodePath(place), { force: true });
      fs.symlinkSync(content, encodePath(place));
    } else if (inPlace) overwrite(place, content, permissions);
    else replaceFile(place, content, permissions);
  };
  withConfinedPath(workTree, name, write, (place) => fs.mkdirSync(encodePath(place)));
}

function overwrite(place: string, content: Buffer, permissions: number): void {
  const { O_WRONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  const descriptor = fs.openSync(encodePath(place), O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    fs.writeFileSync(descriptor, content);
    fs.ftruncateSync(descriptor, content.length);
    fs.fchmodSync(descriptor, permissions);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** As git does, it also removes the folders that this leaves empty. */
function removeCopy(workTree: string, name: string, keepFolders: boolean): void {
  withConfinedPath(workTree, name, (place) => fs.unlinkSync(encodePath(place)));
  if (keepFolders) return;
  let folder = parentOf(name);
  while (
    folder &&
    succeeds(() => withConfinedPath(workTree, folder, (place) => fs.rmdirSync(encodePath(place))))
  ) {
    folder = parentOf(folder);
  }
}

/** Those that still wait: the user has changed neither the copy nor its index entry since. */
export async function selectStillWaiting(
  git: Git,
  { gitFolder, workTree = '' }: Repository,
): Promise<WaitingFiles> {
  const all = Object.entries(loadWaiting(gitFolder));
  if (all.length === 0) return {};
  const { entries } = await listIndex(git);
  return Object.fromEntries(
    all.filter(
      ([path, { has, wants }]) => (entries.get(path) ?? '') === wants && matchCopy(workTree, path, has),
    ),
  );
}

async function openWaiting(
  project: string,
  host: Host,
): Promise<{ repository: Repository; git: Git; files: WaitingFiles } | undefined> {
  const repository = await readRepository(project, project, host, () => {});
  if (!repository) return undefined;
  const { gitFolder } = repository;
  const place = {
    cwd: gitFolder,
    writable: [project],
    environment: { GIT_DIR: gitFolder, GIT_WORK_TREE: gitFolder },
  };
  const git: Git = async (args, input) => (await runGit(host, args, { ...place, input })).toString('latin1');
  const waiting = Object.entries(await selectStillWaiting(git, repository));
  return { repository, git, files: Object.fromEntries(waiting.filter(([, { wants }]) => isWritable(wants))) };
}

/** The project's protected files that wait for `sbx apply`. */
export async function listWaitingFiles(project: string, host: Host): Promise<string[]> {
  return Object.keys((await openWaiting(project, host))?.files ?? {}).map(decodeName);
}

export async function readWaitingVersions(project: string, host: Host): Promise<WaitingVersion[]> {
  const opened = await openWaiting(project, host);
  if (!opened) return [];
  const versions: WaitingVersion[] = [];
  for (const [path, { wants }] of Object.entries(opened.files)) {
    const { mode, id } = toVersion(path, wants);
    const content = Buffer.from(wants ? await opened.git(['cat-file', 'blob', id]) : '', 'latin1');
    versions.push({ path: decodeName(path), mode: wants ? mode : undefined, content });
  }
  return versions;
}

/** Brings these of them up to date. */
export async function applyWaitingFiles(project: string, names: string[], host: Host): Promise<void> {
  const opened = await openWaiting(project, host);
  if (!opened) return;
  const { repository, git, files } = opened;
  const all = loadWaiting(repository.gitFolder);
  for (const [path, file] of Object.entries(files).filter(([each]) => names.includes(decodeName(each)))) {
    await writeCopy(git, project, path, file);
    acceptVersions(repository.commonFolder, [toVersion(path, file.wants)]);
    delete all[path];
  }
  saveWaiting(repository.gitFolder, all);
}
