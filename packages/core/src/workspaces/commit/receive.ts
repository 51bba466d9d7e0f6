import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { firstBytes, removeTree } from '../../host/files.js';
import { pipeGit } from '../../host/git.js';
import { listFolderIfExists } from '../../host/read-file.js';
import type { Environment, Host } from '../../model/host.js';
import type { CommitRecord } from '../../state/commit-record.js';
import { indexPacks } from './collect.js';
import {
  borrowCollected,
  borrowObjects,
  formatRange,
  joinLines,
  listCollected,
  placeGit,
  readTypes,
  type Git,
} from './git.js';

// Objects enter the user's repository as in a fetch from a stranger: hashed again, checked by fsck, and complete.

/** A pack's header ends with the number of its objects. */
const isEmptyPack = (file: string): boolean => firstBytes(file).slice(8, 12) === '\0\0\0\0';

export interface PackTransfer {
  git: Git;
  record: CommitRecord;
  folder: string;
  host: Host;
}

/** Brings in all that the wanted objects lead to. Returns the type of each one that exists. */
export async function receiveHistory(
  transfer: PackTransfer,
  wanted: string[],
  known: string[],
): Promise<Map<string, string>> {
  const { git, folder } = transfer;
  const [packError] = await indexPacks(git, folder);
  const types = await readTypes(git, wanted, borrowCollected(folder));
  if (packError && wanted.some((id) => !types.has(id))) throw packError;
  const knownIds = new Set(known);
  const unknown = [...types.keys()].filter((id) => !knownIds.has(id));
  if (unknown.length === 0) return types;
  const range = formatRange(unknown, known);
  await receivePack(transfer, ['--revs'], range, (quarantined) =>
    git(['rev-list', '--objects', '--quiet', '--stdin'], range, quarantined),
  );
  return types;
}

/** Brings in the content of staged files. Returns the ids that name a file's content. */
export async function receiveBlobs(transfer: PackTransfer, ids: string[]): Promise<Set<string>> {
  const { git, folder } = transfer;
  const present = await readTypes(git, ids);
  const others = ids.filter((id) => !present.has(id));
  const collected = await readTypes(git, others, borrowCollected(folder));
  const selectBlobs = (types: Map<string, string>): string[] =>
    [...types.keys()].filter((id) => types.get(id) === 'blob');
  const missing = selectBlobs(collected);
  if (missing.length > 0) await receivePack(transfer, [], joinLines(missing));
  return new Set([...selectBlobs(present), ...missing]);
}

/** Brings in what nothing leads to, such as a dropped stash or a file that was only staged, for `git fsck` to find. */
export async function receiveDangling(transfer: PackTransfer): Promise<void> {
  const written = await listCollected(transfer.git, transfer.folder);
  const present = await readTypes(transfer.git, [...written.keys()]);
  const dangling = [...written.keys()].filter((id) => !present.has(id));
  if (dangling.length === 0) return;
  try {
    await receivePack(transfer, [], joinLines(dangling));
  } catch {
    // An incomplete history, as a shallow fetch leaves, fails the checks. The content of files still passes.
    await receivePack(transfer, [], joinLines(dangling.filter((id) => written.get(id) === 'blob')));
  }
}

/**
 * The pack is streamed, because the state folder may be on another file system. It arrives in a quarantine folder
 * among the user's objects, so that a failure leaves nothing behind.
 */
async function receivePack(
  { record, folder, host }: PackTransfer,
  packOptions: string[],
  input: string,
  check?: (quarantined: Environment) => Promise<unknown>,
): Promise<void> {
  const objects = join(record.repository.commonFolder, 'objects');
  // After a kill, the next try removes it. So does git gc, because of the prefix.
  const quarantine = join(objects, `tmp_objdir-sbx-${record.id}`);
  const quarantined = { GIT_OBJECT_DIRECTORY: quarantine, ...borrowObjects(objects) };
  removeTree(quarantine);
  try {
    mkdirSync(quarantine);
    mkdirSync(join(quarantine, 'pack'));
    await pipeGit(
      host,
      input,
      {
        ...placeGit(record, folder, borrowCollected(folder)),
        args: ['pack-objects', '--quiet', '--stdout', ...packOptions],
      },
      { ...placeGit(record, folder, quarantined), args: ['index-pack', '--strict', '--stdin'] },
    );
    await check?.(quarantined);
    movePack(join(quarantine, 'pack'), join(objects, 'pack'));
  } finally {
    removeTree(quarantine);
  }
}

function movePack(from: string, to: string): void {
  const names = listFolderIfExists(from);
  const pack = names.find((name) => name.endsWith('.pack'));
  if (!pack || isEmptyPack(join(from, pack))) return;
  mkdirSync(to, { recursive: true });
  // Git uses a pack as soon as its index is there, so that goes last.
  names.sort((a, b) => Number(a.endsWith('.idx')) - Number(b.endsWith('.idx')));
  for (const name of names) renameSync(join(from, name), join(to, name));
}
