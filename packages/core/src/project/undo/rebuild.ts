import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { cloneEntry, makeFolder } from '../../host/content.js';
import { makePrivateFolder } from '../../host/files.js';
import { encodePath, foldersAbove, joinRelative } from '../../host/names.js';
import { findEntry, walkTree, withConfinedFolder, withConfinedPath, whereMissing } from '../../host/tree.js';
import type { Host } from '../../model/host.js';
import { keptFilesOf, savedIndexOf, undoFolderOf, type UndoRecord } from '../../state/undo-records.js';
import { attempt, messageOf } from '../../text/errors.js';
import { openTreeGit } from './git.js';

export interface Rebuilt {
  /** Files that did not exist at the start. */
  added: string[];
  /** Paths that may have changed and cannot be put back, each with the reason. */
  skipped: { path: string; why: string }[];
}

/** Fills `tree` with the recorded version of every file that may differ now. The project is only read. */
export async function rebuildFiles(
  record: UndoRecord,
  project: string,
  tree: string,
  host: Host,
): Promise<Rebuilt> {
  const folder = undoFolderOf(record.id, project, host);
  const kept = keptFilesOf(folder);
  const settled = new Set([...record.absent, ...record.notKept]);
  const ignored = new Set([...record.ignored, ...record.notKept]);
  const isOpen = (path: string): boolean =>
    !settled.has(path) && (findEntry(kept, path)?.kind ?? 'folder') === 'folder';
  const rebuilt: Rebuilt = { added: [...record.absent], skipped: [] };
  const makeParents = whereMissing((place) => makeFolder(place, 0o755));

  for (const [position, { path: root, gitFolder }] of record.repositories.entries()) {
    const inProject = (name: string): string => joinRelative(root, name);
    try {
      withConfinedFolder(tree, root, () => {}, { prepare: makeParents });
      // A nested work tree may be gone, or be a link now. All of its files then count as deleted.
      const isThere = root === '' || findEntry(project, root)?.kind === 'folder';
      const workTree = makePrivateFolder(join(isThere ? project : tree, root));
      const git = openTreeGit({ workTree, gitFolder }, project, host);
      const saved = { GIT_INDEX_FILE: savedIndexOf(folder, position) };
      const [differing, untracked] = await Promise.all([
        git(['diff-files', '--name-only', '-z', '--ignore-submodules=all'], { environment: saved }),
        git(['ls-files', '--others', '--exclude-standard', '-z'], { environment: saved }),
      ]);
      for (const path of untracked.filter((name) => !name.endsWith('/')).map(inProject)) {
        const wasIgnored = [path, ...foldersAbove(path)].some((each) => ignored.has(each));
        if (isOpen(path) && !wasIgnored) rebuilt.added.push(path);
      }
      // With a work tree of sbx's own, attributes come from the saved index and not from the sandbox.
      const environment = { ...saved, GIT_WORK_TREE: join(tree, root) };
      const paths = [...new Set(differing)].filter((name) => isOpen(inProject(name)));
      const attributes = await git(['check-attr', '--cached', '-z', '--stdin', 'filter'], {
        paths,
        environment,
      });
      const plain = paths.filter((name, index) => {
        if (['unspecified', 'unset'].includes(attributes[index * 3 + 2] ?? '')) return true;
        const why = 'it needs a filter, such as Git LFS, which undo never runs. Use git restore';
        rebuilt.skipped.push({ path: inProject(name), why });
        return false;
      });
      await git(['checkout-index', '--force', '-z', '--stdin'], { paths: plain, environment });
      for (const name of plain) keepPermissions(inProject(name), project, tree);
    } catch (error) {
      rebuilt.skipped.push({
        path: root || '.',
        why: `its committed files could not be read: ${messageOf(error)}`,
      });
    }
  }
  const makeParent = (place: string, path: string): void =>
    makeFolder(place, findEntry(kept, path)?.mode ?? 0o755);
  walkTree(kept, '', (path, entry, from) => {
    if (entry.kind === 'folder' || settled.has(path)) return;
    withConfinedPath(tree, path, (to) => cloneEntry(from, to, entry), makeParent);
  });
  return rebuilt;
}

/** Git knows only whether a file is executable, so the rest of its mode stays as it is. */
function keepPermissions(path: string, project: string, tree: string): void {
  const [own, made] = [attempt(() => findEntry(project, path)), findEntry(tree, path)];
  if (own?.kind !== 'file' || made?.kind !== 'file' || (own.mode ^ made.mode) & 0o100) return;
  withConfinedPath(tree, path, (place) => chmodSync(encodePath(place), own.mode | 0o400));
}
