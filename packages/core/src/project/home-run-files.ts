import { readdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { realPath } from '../host/paths.js';
import type { HostRunFile } from '../model/host-run.js';
import type { Host } from '../model/host.js';
import { isWithin } from '../model/paths.js';
import type { Preset } from '../preset/schema.js';
import { attempt } from '../text/errors.js';
import { HOME_RUN_FILES } from './host-run-files.js';

/**
 * Project files that the host runs under a name in the home: dotfiles that are linked there, or the content of
 * a config folder that is itself the project. Known files become read-only; changes to the others are reported.
 */
export function findHomeRunFiles(
  project: string,
  { home }: Host,
  projectFiles: HostRunFile[],
  presets: Preset[],
): HostRunFile[] {
  const list = (folder: string) =>
    attempt(() => readdirSync(join(home, folder), { withFileTypes: true })) ?? [];
  const inHome = list('');
  const names = new Set(inHome.map(({ name }) => name));
  const settings = [
    ...inHome.filter((entry) => entry.isSymbolicLink() && entry.name[0] === '.').map(({ name }) => name),
    ...list('.config')
      .filter((entry) => entry.isSymbolicLink() || join(home, '.config', entry.name) === project)
      .map(({ name }) => `.config/${name}`),
    ...presets.flatMap(({ copyIn = {} }) => Object.keys(copyIn).flatMap((path) => [path, dirname(path)])),
  ];
  const candidates: HostRunFile[] = [
    ...HOME_RUN_FILES,
    ...projectFiles.filter(({ editable }) => !editable),
    ...[...new Set(settings)].map((path) => ({
      path,
      why: 'a program takes its settings from it',
      editable: true,
    })),
  ];
  return candidates.flatMap(({ path, why, editable }) => {
    const [first = ''] = path.split('/');
    if (!names.has(first) || !first.startsWith('.')) return [];
    const real = realPath(join(home, path));
    if (!isWithin(real, project)) return [];
    // The project as a whole stays writable.
    const row = { path: relative(project, real), editable: editable || real === project };
    return [{ ...row, why: `${why} (as ~/${path})`, atRoot: true }];
  });
}
