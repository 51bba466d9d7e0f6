import { cpSync, renameSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { errnoOf } from '../errors.js';
import { readConfined, reach, writeConfined } from '../host/confined.js';
import { listFolder, lstat, makePrivateFolder, readText, removeTree } from '../host/files.js';
import { isWithin, isWithinAny, realPath } from '../host/paths.js';
import { keepSettings } from './git-config.js';
import { gitFolderOf } from './git-layout.js';
import type { HostRunFinding } from './host-run.js';

/** A file moved out of the project. Moving it back restores it. */
export interface SetAside {
  path: string;
  keptAt: string;
}

export interface Shelf {
  project: string;
  /** Where this run's files are kept. */
  folder: string;
  /** Git folders that were read-only throughout the run. */
  trustedGit: string[];
}

// What `git init` and `git clone` write. Anything else might name a command.
const HARMLESS_GIT_SETTING =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf)|user\.(name|email)|branch\.(remote|merge|rebase)|remote\.(url|fetch|tagopt)|extensions\.(objectformat|refstorage)|init\.defaultbranch|commit\.gpgsign|pull\.(rebase|ff)|push\.(default|autosetupremote)|fetch\.prune)$/;
const HARMLESS_NPM_SETTING =
  /^\s*([#;].*|(save(-\w+)?|engine-strict|legacy-peer-deps|strict-peer-dep\w+|auto-install-peers|shamefully-hoist|(public-)?hoist-pattern(\[\])?|node-linker|package-lock|lockfile-version|fund|audit(-level)?|loglevel|progress|update-notifier|ignore-scripts)\s*=.*)?$/;

/** Moves away the parts of a new host-run file that would take over the next launch or a shell prompt. */
export function defuse({ path, kind }: HostRunFinding, shelf: Shelf): SetAside[] {
  if (kind === 'launcher') return move(firstLink(path, shelf.project), shelf);
  if (kind === 'git' || kind === 'bare-git') return defuseGit(path, shelf);
  if (path.split('/').at(-1) !== '.npmrc') return [];
  const harmless = (text: string): string =>
    text
      .split(/\r\n?|\n/)
      .filter((line) => HARMLESS_NPM_SETTING.test(line))
      .join('\n');
  return keepHarmless(path, harmless, shelf);
}

function defuseGit(path: string, shelf: Shelf): SetAside[] {
  const at = (name: string): string => join(path, name);
  const absolute = (name: string): string => join(shelf.project, path, name);
  if (!lstat(absolute('.'))?.isDirectory()) {
    // `git worktree add` on the host writes a pointer into a folder that the sandbox could not touch.
    const target = gitFolderOf(absolute('.'));
    const isTheHosts = target && isWithinAny(target, shelf.trustedGit) && pointsBack(target, absolute('.'));
    return isTheHosts ? [] : move(path, shelf);
  }
  const hooks = lstat(absolute('hooks'))?.isDirectory()
    ? listFolder(absolute('hooks'))
        .filter((name) => !name.endsWith('.sample'))
        .map((name) => `hooks/${name}`)
    : ['hooks'];
  const pointers = ['commondir', 'config.worktree', 'objects/info/alternates', 'modules'];
  const harmless = (text: string): string =>
    keepSettings(text, ({ key, value }) => HARMLESS_GIT_SETTING.test(key) && !value.includes('::'));
  return [
    ...[...hooks, ...pointers]
      .filter((name) => lstat(absolute(name)))
      .flatMap((name) => move(firstLink(at(name), shelf.project), shelf)),
    ...keepHarmless(at('config'), harmless, shelf),
  ];
}

function pointsBack(gitFolder: string, dotGit: string): boolean {
  const backLink = readText(join(gitFolder, 'gitdir'))?.trim();
  // A submodule's folder has no such file.
  return backLink === undefined
    ? gitFolder.includes('/modules/')
    : realPath(backLink) === dotGit || !backLink.startsWith('/');
}

function keepHarmless(path: string, harmless: (text: string) => string, shelf: Shelf): SetAside[] {
  const text = readConfined(shelf.project, path);
  const kept = text === undefined ? undefined : harmless(text);
  if (text !== undefined && kept === text.replaceAll('\r\n', '\n')) return [];
  const moved = move(path, shelf);
  if (kept?.trim()) writeConfined(shelf.project, path, kept, 0o644);
  return moved;
}

/** Where a path goes through a link, it is the link that was planted, not what it leads to. */
function firstLink(path: string, project: string): string {
  const parts = path.split('/');
  const prefixes = parts.map((_, index) => parts.slice(0, index + 1).join('/'));
  return prefixes.find((prefix) => lstat(join(project, prefix))?.isSymbolicLink()) ?? path;
}

/** Sets aside what took a link's place, and puts the link back. */
export function restoreLink(path: string, target: string, shelf: Shelf): SetAside[] {
  const moved = move(path, shelf);
  reach(shelf.project, path, (held) => symlinkSync(target, held));
  return moved;
}

function move(path: string, { project, folder }: Shelf): SetAside[] {
  const source = join(project, path);
  if (!lstat(source) || !isWithin(source, project)) return [];
  const keptAt = join(folder, relative(project, source));
  makePrivateFolder(dirname(keptAt));
  reach(project, path, (held) => {
    try {
      renameSync(held, keptAt);
    } catch (error) {
      if (errnoOf(error) !== 'EXDEV') throw error;
      cpSync(held, keptAt, { recursive: true, verbatimSymlinks: true });
      removeTree(held);
    }
  });
  return [{ path: source, keptAt }];
}
