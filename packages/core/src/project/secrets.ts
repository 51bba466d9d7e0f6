import { join, relative } from 'node:path';
import { isSecretFolder, secretFilePattern } from '../catalog/secret-names.js';
import { filesUnder, stat } from '../host/files.js';
import { isUtf8 } from '../host/names.js';
import { realPath } from '../host/paths.js';
import type { Host } from '../model/host.js';
import { ancestors, isWithin } from '../model/paths.js';
import type { Mount } from '../model/plan.js';
import { SbxError } from '../text/errors.js';
import { abridged, printable, quoted, shellWord } from '../text/printable.js';
import type { Glob } from './globs.js';
import { trackedAndUnmodified } from './tracked.js';
import type { Entry, ProjectTree } from './tree.js';

interface Match {
  path: string;
  pattern: string;
  source: string;
  /** The default patterns yield to a tracked file. The user's own never do. */
  isDefault?: boolean;
}

interface Found extends Match {
  isFolder: boolean;
}

export interface SecretSearch {
  hide: Glob[];
  reveal: Glob[];
  workTrees: string[];
  host: Host;
}

/** The masks for a project's secrets. */
export async function hideSecrets(
  tree: ProjectTree,
  search: SecretSearch,
): Promise<{ mounts: Mount[]; warnings: string[] }> {
  const { root } = tree;
  const matches = findMatches(tree, search);
  const byDefault = matches.filter((match) => match.isDefault).map((match) => match.path);
  const tracked = await trackedAndUnmodified(byDefault, search.workTrees, search.host, root);
  /** The file itself or the outermost folder above it, inside a hidden one, that `--reveal` names. */
  const revealedPart = (file: string, hidden: string): string | undefined =>
    [file, ...ancestors(file).filter((folder) => folder.length > hidden.length)].findLast((path) =>
      search.reveal.some((glob) => glob.matches(relative(root, path))),
    );
  const hasExceptions = search.reveal.length > 0 || tracked.size > 0;
  const skipped: string[] = [];

  const mounts = matches.flatMap(({ path, pattern, source, isDefault, isFolder }): Mount[] => {
    const kind = isFolder ? 'hidden-folder' : 'hidden-file';
    const mask: Mount = {
      path,
      source,
      reason: `matches ${pattern}`,
      role: 'secret',
      kind,
      isBuiltIn: isDefault,
    };
    if (!hasExceptions) return [mask];
    const files = isFolder ? filesUnder(path).map((file) => join(path, file)) : [path];
    const inGit = isDefault ? files.filter((file) => tracked.has(file)) : [];
    skipped.push(...inGit);
    const shown = files.filter((file) => (isDefault && tracked.has(file)) || revealedPart(file, path));
    if (shown.length > 0 && shown.length === files.length) return [];
    const exceptions = [...new Set(shown.map((file) => revealedPart(file, path) ?? file))]
      .filter((file) => realPath(file) === file)
      .map((file): Mount => ({
        path: file,
        source,
        kind: 'read-only',
        role: 'grant',
        reason: 'tracked or revealed',
      }));
    return [mask, ...exceptions];
  });
  return { mounts, warnings: [...warnOfTracked(skipped, root), ...warnOfUnmatched(search.hide, matches)] };
}

function findMatches(tree: ProjectTree, { hide, reveal }: SecretSearch): Found[] {
  const matches = new Map<string, Found>();
  tree.walk((entry) => {
    const isRevealed = entry.kind !== 'closed' && reveal.some((glob) => glob.matches(entry.path));
    if (isRevealed) return false;
    const match = matchSecret(entry, tree.root, hide);
    if (!match) return hide.some(({ base }) => isWithin(base, entry.path)) || undefined;
    if (!isUtf8(entry.path)) {
      throw new SbxError(
        'setup-failed',
        `cannot hide ${quoted(entry.path)}: its name is not UTF-8. Rename it.`,
      );
    }
    // A link cannot be masked, so its target is. A target outside the project is not there anyway.
    const path = entry.kind === 'link' ? realPath(match.path) : match.path;
    if (path === tree.root || !isWithin(path, tree.root)) return false;
    const isFolder = entry.kind === 'file' ? false : stat(path)?.isDirectory();
    if (isFolder !== undefined) matches.set(path, { ...match, path, isFolder });
    return false;
  });
  return [...matches.values()];
}

function matchSecret(entry: Entry, root: string, hide: Glob[]): Match | undefined {
  const path = `${root}/${entry.path}`;
  const glob = hide.find((candidate) => candidate.matches(entry.path));
  if (glob) return { path, pattern: glob.pattern, source: glob.source };
  // A socket leads to a program outside, and an unlisted folder could be opened up from inside.
  if (entry.kind === 'socket') return { path, pattern: 'sockets', source: 'sbx' };
  if (entry.kind === 'closed') return { path, pattern: 'unreadable folders', source: 'sbx' };
  const isFolder = entry.kind === 'folder' || (entry.kind === 'link' && stat(path)?.isDirectory());
  const folderPattern = (): string | undefined =>
    isSecretFolder(entry.name, path) ? `${entry.name}/` : undefined;
  const pattern = isFolder ? folderPattern() : secretFilePattern(entry.name, path);
  return pattern ? { path, pattern, source: 'sbx', isDefault: true } : undefined;
}

function warnOfTracked(files: string[], root: string): string[] {
  const names = files
    .map((file) => relative(root, file))
    .filter((name) => !/(\.gitkeep|\.gitignore|\.md)$/.test(name));
  if (!names[0]) return [];
  const advice = `To hide one anyway: --hide ${shellWord(names[0])}`;
  return [`not hidden, because git tracks and would show them: ${printable(abridged(names, 3))}. ${advice}`];
}

const warnOfUnmatched = (hide: Glob[], matches: Match[]): string[] =>
  hide
    .filter(({ pattern, isOption }) => isOption && !matches.some((match) => match.pattern === pattern))
    .filter(({ outside }) => !outside || !stat(outside))
    .map(({ pattern }) => `--hide ${quoted(pattern)} hides nothing in the project.`);
