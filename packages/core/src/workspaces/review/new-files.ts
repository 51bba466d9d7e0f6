import { closeSync, fsync, renameSync, unlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import { openCopy } from '../../host/content.js';
import { encodePath, parentOf } from '../../host/names.js';
import { readEntry, withConfinedFolder } from '../../host/tree.js';
import { attempt } from '../../text/errors.js';
import { nameDraft, type Transfer } from './land.js';
import type { Change } from './record.js';

/** How many files wait for the disk together. Each holds a descriptor meanwhile. */
export const BATCH_SIZE = 128;

interface Draft {
  change: Change;
  name: string;
  descriptor: number;
}

export const isNewFile = ({ was, now, base, spells }: Change): boolean =>
  !was && !spells && now === 'file' && base === '';

/**
 * Adds new files with one wait for the disk in place of one each, and returns those that it added. As in the
 * one-by-one way, a file gets its name only once it is flushed. Any that meets a problem is left for that way.
 */
export async function addNewFiles(transfer: Transfer, changes: Change[]): Promise<Change[]> {
  const byFolder = new Map<string, Change[]>();
  for (const change of changes) {
    const folder = parentOf(change.path);
    byFolder.set(folder, [...(byFolder.get(folder) ?? []), change]);
  }
  const written = [...byFolder].map(([folder, files]) => ({
    folder,
    drafts: writeDrafts(transfer, folder, files),
  }));
  const flushed = new Set<Draft>();
  const flushDraft = async (draft: Draft): Promise<void> => {
    try {
      if (!draft.change.ignored) await promisify(fsync)(draft.descriptor);
    } finally {
      closeSync(draft.descriptor);
    }
    flushed.add(draft);
  };
  await Promise.allSettled(written.flatMap(({ drafts }) => drafts.map(flushDraft)));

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

function writeDrafts({ project, source, id }: Transfer, folder: string, changes: Change[]): Draft[] {
  const drafts: Draft[] = [];
  const writeAll = (from: string, to: string): void => {
    for (const [index, change] of changes.entries()) {
      const original = `${from}/${basename(change.path)}`;
      const entry = readEntry(original);
      if (entry?.kind !== 'file') continue;
      const name = `${nameDraft(id)}-${index}`;
      drafts.push({ change, name, descriptor: openCopy(original, `${to}/${name}`, entry) });
    }
  };
  attempt(() =>
    withConfinedFolder(project, folder, (to) =>
      withConfinedFolder(source, folder, (from) => writeAll(from, to)),
    ),
  );
  return drafts;
}
