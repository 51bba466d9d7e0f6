import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { isSecretFolder, secretFilePattern } from '../catalog/secret-names.js';
import { stat } from '../host/files.js';
import { traceLinks } from '../host/paths.js';
import { classifyReadError } from '../host/read-file.js';
import type { Host } from '../model/host.js';
import { isWithin, isWithinAny } from '../model/paths.js';
import type { Preset } from '../preset/schema.js';
import { abridged } from '../text/printable.js';
import { showHomePath, type HomeNotices } from './notices.js';
import { locateOnHost } from './setup/places.js';

const MAX_FILES = 5000;

export interface UserFile {
  /** Relative to the home. */
  path: string;
  /** Where the agent reads it on the host, and where that leads. */
  source: string;
  real: string;
  /** `named`: the preset names this very file. `skill`: part of a skill. `in-folder`: any other. */
  origin: 'named' | 'skill' | 'in-folder';
  /** Changes when the file does. */
  stamp: string;
  mode: number;
  /** Fields to leave out of the copy, each as a path of keys. */
  omitted?: string[][];
}

/** Finds the user's instructions, skills and settings that a preset names, through any dotfile links. */
export function findUserFiles(
  preset: Preset,
  host: Host,
  writable: string[],
  notices: HomeNotices,
  paths = Object.keys(preset.copyIn ?? {}),
): UserFile[] {
  const files: UserFile[] = [];
  const secrets: string[] = [];

  function visitPath(path: string, origin: UserFile['origin'], above: string[]): void {
    if (files.length > MAX_FILES) return;
    const source = locateOnHost(path, preset, host);
    const trace = traceLinks(source);
    // A sandbox could aim a link of its own at any file of the user's.
    if (!trace || trace.links.some((link) => isWithinAny(link.path, writable))) return;
    const { real } = trace;
    const stats = stat(real);
    const name = basename(real);
    if (stats?.isFile()) {
      const stamp = `${stats.size}:${stats.mtimeMs}:${stats.ino}`;
      if (secretFilePattern(name, real) || secretFilePattern(basename(path), real)) secrets.push(path);
      else files.push({ path, source, real, origin, stamp, mode: stats.mode & 0o700 });
    } else if (stats?.isDirectory()) {
      const isLoop = [...above, host.home].some((folder) => isWithin(folder, real));
      if (isSecretFolder(name, real)) secrets.push(path);
      else if (!isLoop && name !== '.git') visitFolder(path, origin, [...above, real], real);
    }
  }

  function visitFolder(path: string, origin: UserFile['origin'], above: string[], real: string): void {
    let children: string[] = [];
    try {
      children = readdirSync(real);
    } catch (error) {
      const failure = classifyReadError(error);
      if (failure.kind !== 'missing') {
        notices.once.push(`${showHomePath(path)} ${failure.problem}, so it is not copied in.`);
      }
    }
    const isSkill = origin === 'skill' || /^skills?$/.test(basename(path)) || children.includes('SKILL.md');
    for (const child of children) visitPath(`${path}/${child}`, isSkill ? 'skill' : 'in-folder', above);
  }

  for (const path of paths) visitPath(path, 'named', []);
  if (secrets.length > 0) {
    notices.once.push(
      `not copied in, since they may hold secrets: ${abridged(secrets.map(showHomePath), 8)}.`,
    );
  }
  const firstLeftOut = files[MAX_FILES];
  if (firstLeftOut) {
    notices.once.push(
      `at most ${MAX_FILES} of your files are copied in, so ${showHomePath(firstLeftOut.path)} and those after it are missing. Show a large folder with --ro.`,
    );
  }
  return files.slice(0, MAX_FILES);
}
