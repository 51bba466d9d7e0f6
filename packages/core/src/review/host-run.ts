import { attempt, MEGABYTE } from '../host/files.js';
import { LAUNCH_TAKEOVER, type HostRunFile } from '../project/host-run-files.js';
import { contentOf } from './content.js';
import { below, foldersAbove, parentOf } from './names.js';
import { treeOf, type Change, type Review } from './record.js';
import { lookUp } from './tree.js';

const GIT_WHY = 'git runs its hooks and the commands in its config';
const GIT_FOLDER_PARTS = /(^|\/)(HEAD|objects|refs|commondir)$/;

/** Why the host would run a path, from its name alone. A link also counts for what could lie behind it. */
export function whyHostRuns(path: string, isLink: boolean, files: HostRunFile[]): string | undefined {
  // Some file systems ignore case.
  const padded = `/${path.toLowerCase()}/`;
  if (padded.includes('/.git/')) return GIT_WHY;
  const inModules = padded.lastIndexOf('/node_modules/');
  if (inModules >= 0) {
    const [, , first = '', second = ''] = padded.slice(inModules).split('/');
    const takesOver =
      LAUNCH_TAKEOVER.folders.includes(first) ||
      (first === '.bin' && LAUNCH_TAKEOVER.commands.test(second)) ||
      (isLink && (first === '' || (first === '.bin' && second === '')));
    return takesOver ? 'npx would run it in place of sbx' : undefined;
  }
  const matches = (known: string): boolean =>
    padded.includes(`/${known}/`) ||
    (isLink && foldersAbove(known).some((folder) => padded.endsWith(`/${folder}/`)));
  return files.find((file) => matches(file.path.toLowerCase()))?.why;
}

export function markHostRun(review: Review, files: HostRunFile[]): Change[] {
  const roots = [review.project, treeOf(review)];
  const has = (folder: string, name: string): boolean =>
    roots.some((root) => lookUp(root, below(folder, name)));
  // Git takes any folder with these parts for a repository, whatever its name.
  const gitFolders = new Set(
    review.changes
      .filter(({ path, now }) => now && GIT_FOLDER_PARTS.test(path))
      .map(({ path }) => parentOf(path))
      .filter((at) => has(at, 'HEAD') && (has(at, 'commondir') || (has(at, 'objects') && has(at, 'refs')))),
  );
  const whyOf = ({ path, now }: Change): string | undefined => {
    const isTopPart = gitFolders.has('') && /^(HEAD|commondir|config|hooks|objects|refs)(\/|$)/.test(path);
    if (isTopPart || foldersAbove(path).some((folder) => gitFolders.has(folder))) return GIT_WHY;
    const why = whyHostRuns(path, now === 'link', files);
    const isManifest = why && files.some((file) => file.path === 'package.json' && file.why === why);
    return isManifest && new Set(roots.map((root) => commandsIn(root, path))).size === 1 ? undefined : why;
  };
  return review.changes.map((change) => ({ ...change, hostRun: whyOf(change) }));
}

/** The parts of a manifest that run or configure something. One that cannot be read equals no other. */
function commandsIn(root: string, path: string): string {
  const entry = lookUp(root, path);
  if (entry && (entry.kind !== 'file' || entry.stats.size > MEGABYTE)) return root;
  const commands = attempt(() => {
    const { scripts, bin, sbx } = JSON.parse(entry ? contentOf(root, path, entry).toString() : '{}');
    return JSON.stringify([scripts, bin, sbx]);
  });
  return commands ?? root;
}
