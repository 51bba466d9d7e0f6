import type { HostRunFile } from '../model/host-run.js';
import { attempt } from '../text/errors.js';
import { LAUNCH_TAKEOVER } from './host-run-files.js';
import { isLoadedVariableFile } from './steering-variables.js';

// The one place that decides, from a name, whether the host runs a file. It reads nothing from disk.
// Case never counts, because some file systems ignore it.

export const GIT_WHY = 'git runs its hooks and the commands in its config, even for a shell prompt';
export const LAUNCHER_WHY = 'npx would run it in place of sbx';

/** Upper case comes first, so that a letter such as the long s folds to the plain one. */
export const foldName = (name: string): string => name.toUpperCase().toLowerCase();

export const hasName = (path: string, name: string): boolean =>
  foldName(path.slice(path.lastIndexOf('/') + 1)) === name;

const foldedParts = (path: string): string[] => (path === '' ? [] : foldName(path).split('/'));

const matchesPart = (name: string, pattern: string): boolean =>
  pattern.startsWith('*.') ? name.endsWith(pattern.slice(1)) : name === pattern;

/** Why the host would run a path, or a file in it. A link also counts for what could lie behind it. */
export function whyHostRuns(path: string, isLink: boolean, files: HostRunFile[]): string | undefined {
  const parts = foldedParts(path);
  if (parts.includes('.git')) return GIT_WHY;
  const modules = parts.lastIndexOf('node_modules');
  if (modules >= 0) return takesOverLaunch(parts.slice(modules + 1), isLink) ? LAUNCHER_WHY : undefined;
  const matches = (file: HostRunFile): boolean =>
    containsPattern(parts, file) || (isLink && unmatchedParts(parts, file) !== undefined);
  return files.find((file) => !file.variables && (file.path === '' || matches(file)))?.why;
}

/** Whether `npx` would run this path below node_modules in place of sbx. */
export function takesOverLaunch(below: string[], isLink = false): boolean {
  const [first, second] = below.map(foldName);
  if (first === undefined) return isLink;
  if (first !== '.bin') return LAUNCH_TAKEOVER.folders.includes(first);
  return second === undefined ? isLink : LAUNCH_TAKEOVER.commands.test(second);
}

/** The rows that name this very path or, for a link such as `.vscode -> shared`, a path behind it. */
export function matchHostRunFiles(
  path: string,
  isLink: boolean,
  files: HostRunFile[],
): { path: string; file: HostRunFile }[] {
  const rows = findRowsWithPart(path.slice(path.lastIndexOf('/') + 1), files);
  if (rows.length === 0) return [];
  const parts = foldedParts(path);
  return rows.flatMap((file) => {
    const rest = unmatchedParts(parts, file);
    return rest && (isLink || rest.length === 0) ? [{ path: [path, ...rest].join('/'), file }] : [];
  });
}

const rowsByName = new WeakMap<HostRunFile[], Map<string, HostRunFile[]>>();

/** A monorepo repeats a few names hundreds of times, so the table is searched once for each name. */
function findRowsWithPart(name: string, files: HostRunFile[]): HostRunFile[] {
  const known = rowsByName.get(files)?.get(name);
  if (known) return known;
  const folded = foldName(name);
  const rows = files.filter(
    (file) => !file.variables && getPattern(file).some((part) => matchesPart(folded, part)),
  );
  rowsByName.set(files, (rowsByName.get(files) ?? new Map()).set(name, rows));
  return rows;
}

const patterns = new WeakMap<HostRunFile, string[]>();

function getPattern(file: HostRunFile): string[] {
  if (!patterns.has(file)) patterns.set(file, foldedParts(file.path));
  return patterns.get(file) ?? [];
}

/** Whether all the parts of a row occur in a path, one after another. */
function containsPattern(parts: string[], file: HostRunFile): boolean {
  const pattern = getPattern(file);
  const lastStart = Math.min(parts.length - pattern.length, file.atRoot ? 0 : Infinity);
  for (let start = 0; start <= lastStart; start++) {
    if (pattern.every((wanted, index) => matchesPart(parts[start + index] ?? '', wanted))) return true;
  }
  return false;
}

/** What is left of a row whose first parts are the last parts of a path. Undefined if the two do not overlap. */
function unmatchedParts(parts: string[], file: HostRunFile): string[] | undefined {
  const pattern = getPattern(file);
  for (let depth = Math.min(pattern.length, parts.length); depth > 0; depth--) {
    const start = parts.length - depth;
    if (file.atRoot && start > 0) break;
    if (parts.slice(start).every((name, index) => matchesPart(name, pattern[index] ?? ''))) {
      return file.path.split('/').slice(depth);
    }
  }
  return undefined;
}

const nameFilters = new WeakMap<HostRunFile[], (name: string) => boolean>();

/** A quick test for the walk: whether a name could be any part of a host-run path. */
export function compileNameFilter(files: HostRunFile[]): (name: string) => boolean {
  const known = nameFilters.get(files);
  if (known) return known;
  const parts = files.flatMap(({ path }) => foldedParts(path));
  const names = new Set(['.git', 'head', 'commondir', ...parts]);
  const wildcards = parts.filter((part) => part.startsWith('*.'));
  const filter = (name: string): boolean => {
    const folded = foldName(name);
    return (
      names.has(folded) ||
      isLoadedVariableFile(name) ||
      wildcards.some((pattern) => matchesPart(folded, pattern))
    );
  };
  nameFilters.set(files, filter);
  return filter;
}

/** Git takes any folder with these entries for a repository, whatever its name. */
export const looksLikeGitFolder = (has: (name: string) => boolean): boolean =>
  has('HEAD') && (has('commondir') || (has('objects') && has('refs')));

export const hasGitFolderNames = (names: string[]): boolean =>
  looksLikeGitFolder((wanted) => names.some((name) => foldName(name) === foldName(wanted)));

/**
 * The parts of a package.json that run or configure something, or undefined if it has none. Adding a dependency
 * changes none of them. Text that is not JSON is returned whole.
 */
export function extractManifestCommands(text: string): string | undefined {
  const parts = attempt(() => Object.entries(JSON.parse(text.replace(/^\ufeff/, '')) as object))?.filter(
    ([key, part]) => ['scripts', 'bin', 'sbx'].includes(key) && part && Object.keys(part).length > 0,
  );
  if (!parts) return text;
  if (parts.length === 0) return undefined;
  return JSON.stringify(Object.fromEntries(parts.sort(([a], [b]) => (a < b ? -1 : 1))));
}
