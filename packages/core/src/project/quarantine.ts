import { chmodSync, cpSync, renameSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { peekConfined, withConfinedEntry, writeConfined } from '../host/confined.js';
import { lstat, makePrivateFolder, removeTree } from '../host/files.js';
import type { SetAside } from '../model/host-run.js';
import { ancestors, isWithin } from '../model/paths.js';
import { attempt, errnoOf } from '../text/errors.js';

export interface Quarantine {
  project: string;
  /** Where this run's files are kept. */
  folder: string;
}

/** Sets a path aside. Where it goes through a link, the link was planted, so the link is what moves. */
export function moveToQuarantine(path: string, quarantine: Quarantine): SetAside[] {
  const parts = path.split('/');
  const prefixes = parts.map((_, index) => parts.slice(0, index + 1).join('/'));
  const link = prefixes.find((prefix) => lstat(join(quarantine.project, prefix))?.isSymbolicLink());
  return moveEntry(link ?? path, quarantine);
}

/** Sets a settings file aside if `filter` removes anything, and leaves the filtered text in its place. */
export function keepHarmlessLines(
  path: string,
  filter: (text: string) => string,
  quarantine: Quarantine,
): SetAside[] {
  const text = peekConfined(quarantine.project, path);
  const kept = text === undefined ? undefined : filter(text);
  if (text !== undefined && (kept === text || kept === text.replaceAll('\r\n', '\n'))) return [];
  const moved = moveEntry(path, quarantine);
  if (kept?.trim()) writeConfined(quarantine.project, path, kept, 0o644);
  return moved;
}

/** Sets aside what took a link's place, and puts the link back. */
export function restoreLink(path: string, target: string, quarantine: Quarantine): SetAside[] {
  const moved = moveEntry(path, quarantine);
  withConfinedEntry(quarantine.project, path, (held) => symlinkSync(target, held));
  return moved.map((each) => ({ ...each, isLinkRestored: true }));
}

/** Gives the owner access to a folder and those above it, which the sandbox may have closed to keep a file there. */
export function unlockFolders(path: string, project: string): void {
  const absolute = join(project, path);
  for (const folder of [...ancestors(absolute).reverse(), absolute]) {
    if (!isWithin(folder, project)) continue;
    const stats = lstat(folder);
    if (!stats?.isDirectory()) return;
    if ((stats.mode & 0o700) !== 0o700) attempt(() => chmodSync(folder, stats.mode | 0o700));
  }
}

function moveEntry(path: string, { project, folder }: Quarantine): SetAside[] {
  const source = join(project, path);
  if (!isWithin(source, project)) return [];
  unlockFolders(path, project);
  if (!lstat(source)) return [];
  const keptAt = join(folder, relative(project, source));
  makePrivateFolder(dirname(keptAt));
  withConfinedEntry(project, path, (held) => {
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
