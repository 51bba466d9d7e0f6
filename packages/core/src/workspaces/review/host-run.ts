import { basename } from 'node:path';
import { readContent } from '../../host/content.js';
import { MEGABYTE } from '../../host/files.js';
import { foldersAbove, joinRelative, parentOf } from '../../host/names.js';
import { findEntry } from '../../host/tree.js';
import type { HostRunFile } from '../../model/host-run.js';
import {
  extractManifestCommands,
  GIT_WHY,
  hasName,
  looksLikeGitFolder,
  whyHostRuns,
} from '../../project/classify-host-run.js';
import { judgeVariableFile } from '../../project/judge-variables.js';
import { isLoadedVariableFile, VARIABLES_WHY } from '../../project/steering-variables.js';
import { attempt } from '../../text/errors.js';
import { treeOf, type Change, type Review } from './record.js';

export { whyHostRuns };

const GIT_FOLDER_PARTS = /(^|\/)(HEAD|objects|refs|commondir)$/i;

export function markHostRun(review: Review, files: HostRunFile[]): Change[] {
  const roots = [review.project, treeOf(review)];
  const has = (folder: string, name: string): boolean =>
    roots.some((root) => findEntry(root, joinRelative(folder, name)));
  const gitFolders = new Set(
    review.changes
      .filter(({ path, now }) => now && GIT_FOLDER_PARTS.test(path))
      .map(({ path }) => parentOf(path))
      .filter((at) => looksLikeGitFolder((name) => has(at, name))),
  );
  const otherFiles = files.filter((file) => file.path !== 'package.json');
  const whyOf = ({ path, now }: Change): string | undefined => {
    const isTopPart = gitFolders.has('') && /^(HEAD|commondir|config|hooks|objects|refs)(\/|$)/i.test(path);
    if (isTopPart || foldersAbove(path).some((folder) => gitFolders.has(folder))) return GIT_WHY;
    const why = whyHostRuns(path, now === 'link', files);
    if (!why && isLoadedVariableFile(basename(path))) {
      // What a link leads to may differ once it is in the project.
      if (now === 'link') return VARIABLES_WHY;
      if (now === 'file') return judgeVariableFile(treeOf(review), path, files);
    }
    const isManifest = hasName(path, 'package.json') && !whyHostRuns(path, now === 'link', otherFiles);
    return isManifest && new Set(roots.map((root) => readManifestCommands(root, path))).size === 1
      ? undefined
      : why;
  };
  return review.changes.map((change) => ({ ...change, hostRun: whyOf(change) }));
}

/** A manifest that cannot be read gives its root, so that it equals no other. */
function readManifestCommands(root: string, path: string): string | undefined {
  const entry = findEntry(root, path);
  if (!entry) return undefined;
  if (entry.kind !== 'file' || entry.stats.size > MEGABYTE) return root;
  const text = attempt(() => readContent(root, path, entry).toString());
  return text === undefined ? root : extractManifestCommands(text);
}
