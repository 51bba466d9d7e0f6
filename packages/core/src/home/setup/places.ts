// Where the agent's own files are on the host, and where it will look for them inside.
import { join } from 'node:path';
import { listFolder, lstat } from '../../host/files.js';
import { expandPath } from '../../host/paths.js';
import type { Host } from '../../model/host.js';
import { isWithin } from '../../model/paths.js';
import type { Preset } from '../../preset/schema.js';
import type { TemplateValues } from '../../text/template.js';

/** In the home: a second view of the private home, in which the project covers nothing. */
export const SECOND_VIEW = '.sbx-home';

interface Move {
  path: string;
  variable: string;
  /** What follows the variable, with its slash. */
  suffix: string;
}

const listMoves = (preset: Preset): Move[] =>
  Object.entries(preset.setup?.movedBy ?? {}).map(([path, place]) => {
    const [, variable = '', suffix = ''] = /^\$(\w+)(.*)/.exec(place) ?? [];
    return { path, variable, suffix };
  });

/** The host's path for one of the preset's paths in the home. */
export function locateOnHost(path: string, preset: Preset, { environment, cwd, home }: Host): string {
  for (const move of listMoves(preset)) {
    const folder = environment[move.variable];
    if (folder && isWithin(path, move.path)) {
      return join(expandPath(folder, cwd, home), move.suffix, path.slice(move.path.length));
    }
  }
  return join(home, path);
}

/** The paths in the home that match a pattern with `*` in it, and exist on the host. */
export function matchOnHost(pattern: string, preset: Preset, host: Host): string[] {
  const firstStar = pattern.indexOf('*');
  if (firstStar < 0) return lstat(locateOnHost(pattern, preset, host)) ? [pattern] : [];
  const folder = pattern.slice(0, pattern.lastIndexOf('/', firstStar) + 1);
  const [step = '', ...rest] = pattern.slice(folder.length).split('/');
  const [prefix = '', suffix = ''] = step.split('*');
  return listFolder(locateOnHost(folder, preset, host))
    .filter((name) => name.startsWith(prefix) && name.endsWith(suffix) && !/^\.|\*/.test(name))
    .flatMap((name) => matchOnHost([folder + name, ...rest].join('/'), preset, host));
}

export interface Relocation {
  variable: string;
  value: string;
  /** The path in the private home at which the agent then looks for one of the preset's. */
  relocate: (path: string) => string;
}

/** When the project covers the agent's folder, the agent is sent elsewhere, or its state would land in the project. */
export function findRelocation(preset: Preset, project: string, home: string): Relocation | undefined {
  const moves = listMoves(preset);
  const covered = moves.find(
    ({ path, suffix }) => isWithin(join(home, path), project) && `/${path}`.endsWith(suffix),
  );
  if (!covered) return undefined;
  const folder = `/${covered.path}`.slice(0, covered.path.length + 1 - covered.suffix.length);
  const relocate = (path: string): string => {
    const move = moves.find((each) => each.variable === covered.variable && isWithin(path, each.path));
    return move ? join('.', folder, move.suffix, path.slice(move.path.length)) : path;
  };
  return { variable: covered.variable, value: join(home, SECOND_VIEW, folder), relocate };
}

export interface MovedFolder {
  variable: string;
  /** The variable's value inside, relative to the home. */
  folder: string;
  /** Files that the agent looks for in another place once the variable is set, each with its usual place. */
  links: { path: string; usual: string }[];
}

/** For each variable that moves a folder on the host: how to set it inside, since hooks and scripts read it too. */
export function listMovedFolders(preset: Preset, { environment }: Host): MovedFolder[] {
  const byVariable = new Map<string, MovedFolder>();
  for (const { path, variable, suffix } of listMoves(preset).filter((move) => environment[move.variable])) {
    const known = byVariable.get(variable);
    if (known && join(known.folder, suffix) !== path) {
      known.links.push({ path: join(known.folder, suffix), usual: path });
    } else if (!known && `/${path}`.endsWith(suffix)) {
      const folder = path.slice(0, Math.max(0, path.length - suffix.length)) || '.';
      byVariable.set(variable, { variable, folder, links: [] });
    }
  }
  return [...byVariable.values()];
}

/** The slots of a preset's `setup`. Agents name a project's folder after its path, with dashes. */
export function listSetupSlots(project: string, { cwd }: Host, repository = project): TemplateValues {
  const start = isWithin(cwd, project) ? cwd : project;
  const dash = (path: string): string => path.replace(/[^a-zA-Z0-9]/g, '-');
  return { project, cwd: start, repository, dashedCwd: dash(start), dashedRepository: dash(repository) };
}
