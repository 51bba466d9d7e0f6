import { closeSync, fsync, renameSync, statSync, unlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import { openCopy } from '../../host/content.js';
import { encodePath, parentOf } from '../../host/names.js';
import { readEntry, withConfinedFolder } from '../../host/tree.js';
import { attempt } from '../../text/errors.js';
import { findDiskFlush, type DiskFlush } from './flush-disk.js';
import { nameDraft, type Transfer } from './write-change.js';
import type { Change } from './record.js';

/** How many files wait for the disk together. Each holds a descriptor meanwhile. */
const BATCH_SIZE = 128;
/** Flushing a whole disk also waits for what other programs wrote, so it pays only for many files. */
const FEWEST_FOR_DISK_FLUSH = 512;
const DISK_FLUSH_BATCH_SIZE = 8192;

interface Draft {
  change: Change;
  name: string;
  /** Missing where the disk's flush covers the file. */
  descriptor?: number;
}

export const isNewFile = ({ was, now, base, spells }: Change): boolean =>
  !was && !spells && now === 'file' && base === '';

/** How many files to add at a time, and whether each batch is flushed with the whole disk. */
export function planBatches(project: string, files: Change[]): { size: number; disk?: DiskFlush } {
  const areMany = files.filter(({ ignored }) => !ignored).length >= FEWEST_FOR_DISK_FLUSH;
  const disk = areMany ? findDiskFlush(project) : undefined;
  return { size: disk ? DISK_FLUSH_BATCH_SIZE : BATCH_SIZE, disk };
}

/**
 * Adds new files with one wait for the disk in place of one each, and returns those that it added. As in the
 * one-by-one way, a file gets its name only once it is flushed. Any that meets a problem is left for that way.
 */
export async function addNewFiles(
  transfer: Transfer,
  changes: Change[],
  disk?: DiskFlush,
): Promise<Change[]> {
  const byFolder = new Map<string, Change[]>();
  for (const change of changes) {
    const folder = parentOf(change.path);
    if (!byFolder.has(folder)) byFolder.set(folder, []);
    byFolder.get(folder)?.push(change);
  }
  const written = [...byFolder].map(([folder, files]) => ({
    folder,
    drafts: writeDrafts(transfer, folder, files, disk),
  }));
  const flushed = new Set<Draft>();
  const diskFlushed = disk?.flush();
  const flushDraft = async (draft: Draft): Promise<void> => {
    const { descriptor, change } = draft;
    try {
      if (descriptor === undefined) await diskFlushed;
      else if (!change.ignored) await promisify(fsync)(descriptor);
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
    flushed.add(draft);
  };
  await Promise.allSettled([diskFlushed, ...written.flatMap(({ drafts }) => drafts.map(flushDraft))]);

  const added: Change[] = [];
  const renameDraft = (held: string, draft: Draft): void => {
    const [from, to] = [`${held}/${draft.name}`, `${held}/${basename(draft.change.path)}`];
    try {
      if (!flushed.has(draft) || readEntry(to)) return unlinkSync(encodePath(from));
      renameSync(encodePath(from), encodePath(to));
      added.push(draft.change);
    } catch {
      attempt(() => unlinkSync(encodePath(from)));
    }
  };
  for (const { folder, drafts } of written) {
    attempt(() =>
      withConfinedFolder(transfer.project, folder, (held) =>
        drafts.forEach((draft) => renameDraft(held, draft)),
      ),
    );
  }
  return added;
}

function writeDrafts(
  { project, source, id }: Transfer,
  folder: string,
  changes: Change[],
  disk?: DiskFlush,
): Draft[] {
  const drafts: Draft[] = [];
  const writeAll = (from: string, to: string): void => {
    // Another file system is mounted here, which the flush would miss.
    if (disk && statSync(encodePath(to)).dev !== disk.device) return;
    for (const [index, change] of changes.entries()) {
      const original = `${from}/${basename(change.path)}`;
      const entry = readEntry(original);
      if (entry?.kind !== 'file') continue;
      const name = `${nameDraft(id)}-${index}`;
      const descriptor = openCopy(original, `${to}/${name}`, entry);
      if (disk) closeSync(descriptor);
      drafts.push({ change, name, descriptor: disk ? undefined : descriptor });
    }
  };
  attempt(() =>
    withConfinedFolder(project, folder, (to) =>
      withConfinedFolder(source, folder, (from) => writeAll(from, to)),
    ),
  );
  return drafts;
}
