import { readdirSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { peekConfined, writeConfined } from '../host/confined.js';
import { lstat } from '../host/files.js';
import { askGit } from '../host/git.js';
import { realPath } from '../host/paths.js';
import { peekText } from '../host/read-file.js';
import type { SetAside } from '../model/host-run.js';
import type { Host } from '../model/host.js';
import { isWithin, isWithinAny } from '../model/paths.js';
import { hasGitFolderNames, hasName } from './classify-host-run.js';
import { gitValues } from './git-config.js';
import { configOf, UNCONFIRMED_STORES } from './git-layout.js';
import { filterGitSettings, filterWorkTreeSettings, PARTIAL_CLONE_KEYS } from './harmless-settings.js';
import { keepHarmlessLines, moveToQuarantine, unlockFolders, type Quarantine } from './quarantine.js';

// Nothing tells the user's new clone from one that the sandbox made. So both stay, less whatever could run.

export interface GitInspection extends Quarantine {
  /** Git folders that were read-only throughout the run. */
  trustedGit: string[];
  /** Host folders that a sandbox can write. */
  writable: string[];
  /** Every `.git` that the walk of the project found, as an absolute path. */
  seen: Set<string>;
  /** Git folders that have been made harmless. `defuseGitFolder` adds to it. */
  defused: Set<string>;
}

const ALTERNATES = 'objects/info/alternates';

/** Sets aside the hooks and command settings of a git folder, its submodules and its work trees. */
export function defuseGitFolder(path: string, inspection: GitInspection): SetAside[] {
  const moved = defuseOwnFiles(path, inspection);
  const pending = [join(path, 'modules'), join(path, 'worktrees')];
  for (let folder = pending.pop(); folder; folder = pending.pop()) {
    const entries = listPlainFolder(folder, inspection.project);
    if (!entries) {
      moved.push(...moveToQuarantine(folder, inspection));
      continue;
    }
    if (hasGitFolderNames(entries.map(({ name }) => name))) moved.push(...defuseOwnFiles(folder, inspection));
    // A submodule's name may hold slashes, so a git folder can lie at any depth.
    for (const entry of entries) if (!entry.isFile()) pending.push(join(folder, entry.name));
  }
  return moved;
}

/** Undefined for a link, and for a folder that cannot be read or has a name in it that is not UTF-8. */
function listPlainFolder(path: string, project: string) {
  unlockFolders(path, project);
  if (!lstat(join(project, path))?.isDirectory()) return undefined;
  const entries = readdirSync(join(project, path), { withFileTypes: true });
  return entries.some((entry) => !entry.isFile() && entry.name.includes('\ufffd')) ? undefined : entries;
}

function defuseOwnFiles(path: string, inspection: GitInspection): SetAside[] {
  const { project, writable, defused } = inspection;
  const gitFolder = join(project, path);
  const hooks = listPlainFolder(join(path, 'hooks'), project)
    ?.filter(({ name }) => !name.endsWith('.sample'))
    .map(({ name }) => `hooks/${name}`);
  const unsafe = hooks ?? ['hooks'];
  const isLinkedWorkTree =
    peekConfined(project, join(path, 'commondir')) === '../..\n' && defused.has(resolve(gitFolder, '../..'));
  if (!isLinkedWorkTree) unsafe.push('commondir');
  if (!markAlternates(join(path, ALTERNATES), project)) unsafe.push(ALTERNATES);

  const checks = { writable, isOwnWorkTree: (value: string) => isOwnWorkTree(value, gitFolder, inspection) };
  const moved = [
    ...unsafe.flatMap((name) => moveToQuarantine(join(path, name), inspection)),
    ...keepHarmlessLines(join(path, 'config'), (text) => filterGitSettings(text, checks), inspection),
    ...keepHarmlessLines(
      join(path, 'config.worktree'),
      (text) => filterWorkTreeSettings(text, checks),
      inspection,
    ),
  ];
  defused.add(gitFolder);
  return moved;
}

/**
 * Borrowed objects run nothing, but the next run would show their store to the sandbox. A comment, which git
 * ignores, prevents that. Returns false if there is no plain file to mark.
 */
function markAlternates(path: string, project: string): boolean {
  unlockFolders(path, project);
  const text = peekConfined(project, path);
  if (text === undefined || text.includes('\ufffd')) return false;
  if (!text.startsWith(UNCONFIRMED_STORES)) writeConfined(project, path, UNCONFIRMED_STORES + text, 0o644);
  return true;
}

/** A checkout writes to `core.worktree`, so it must be a folder of the project that points back to this one. */
function isOwnWorkTree(value: string, gitFolder: string, { project, seen }: GitInspection): boolean {
  const workTree = resolve(gitFolder, value);
  if (!seen.has(join(workTree, '.git')) || !isDirectPath(value, gitFolder)) return false;
  const isInGitFolder = relative(project, workTree)
    .split('/')
    .some((part) => hasName(part, '.git'));
  return (
    !isInGitFolder && !isWithin(workTree, gitFolder) && readGitPointer(join(workTree, '.git')) === gitFolder
  );
}

/** Whether a path has no detour and no link, so that git and sbx take it to the same place, now and later. */
function isDirectPath(path: string, base: string): boolean {
  const target = resolve(base, path);
  return realPath(target) === target && (path === target || path === relative(base, target));
}

/** Where a `.git` file leads, if it is exactly as git writes one. */
function readGitPointer(dotGit: string): string | undefined {
  const path = /^gitdir: ([^\0\r\n\ufffd]*[^\s\0\ufffd])\n?$/.exec(
    peekText(dotGit, { follow: false }) ?? '',
  )?.[1];
  return path && isDirectPath(path, dirname(dotGit)) ? resolve(dirname(dotGit), path) : undefined;
}

/** Whether a read-only git folder names this `.git` file as its own, as after `git worktree add` on the host. */
export function isTrustedPointer(dotGit: string, trustedGit: string[]): boolean {
  const gitFolder = readGitPointer(dotGit);
  if (!gitFolder || !isWithinAny(gitFolder, trustedGit)) return false;
  const backLink = peekText(join(gitFolder, 'gitdir'))?.trim();
  if (backLink !== undefined) return realPath(resolve(gitFolder, backLink)) === dotGit;
  const workTree = gitValues(configOf(gitFolder), 'core.worktree').at(-1);
  return workTree !== undefined && join(resolve(gitFolder, workTree), basename(dotGit)) === dotGit;
}

/** Sets aside a `.git` file or link, unless it leads to a git folder that is the user's or is harmless. */
export function defuseGitPointer(path: string, inspection: GitInspection): SetAside[] {
  const dotGit = join(inspection.project, path);
  const isSafe =
    inspection.defused.has(readGitPointer(dotGit) ?? '') || isTrustedPointer(dotGit, inspection.trustedGit);
  return isSafe ? [] : moveToQuarantine(path, inspection);
}

/** `git status` enters each submodule in the index, even one in a dependency folder, where the walk does not look. */
export async function defuseUnseenSubmodules(
  dotGit: string,
  inspection: GitInspection,
  host: Host,
): Promise<SetAside[]> {
  const { project, seen } = inspection;
  if (!lstat(join(project, dotGit))) return [];
  const cwd = join(project, dirname(dotGit));
  const index = await askGit(host, ['--git-dir=.git', 'ls-files', '--stage', '-z'], {
    cwd,
    writable: [project],
  });
  return (index ?? '')
    .split('\0')
    .filter((entry) => entry.startsWith('160000 '))
    .map((entry) => join(dirname(dotGit), entry.slice(entry.indexOf('\t') + 1), '.git'))
    .filter((path) => !seen.has(join(project, path)))
    .flatMap((path) => {
      if (path.includes('\ufffd')) throw new Error('the name of a submodule is not UTF-8');
      return moveToQuarantine(path, inspection);
    });
}

/** For the report: the places outside that a git folder now makes git read from by itself. */
export function describeObjectSources(gitFolder: string): string {
  const config = configOf(gitFolder);
  const stores = peekText(join(gitFolder, ALTERNATES))?.match(/^[^#\n].*/gm) ?? [];
  const isPartial = config.some(({ key }) => PARTIAL_CLONE_KEYS.includes(key));
  const sources = [...stores, ...(isPartial ? gitValues(config, 'remote.url') : [])];
  return sources.length > 0 ? `. It takes objects from ${sources.join(', ').slice(0, 300)}` : '';
}
