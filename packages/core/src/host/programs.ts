import { isAbsolute, join } from 'node:path';
import type { Environment } from '../model/host.js';
import { isWithinAny } from '../model/paths.js';
import { MEGABYTE, stat } from './files.js';
import { traceLinks } from './paths.js';
import { peekBytes } from './read-file.js';

export const SYSTEM_PATH = [
  '/usr/local/bin',
  '/usr/bin',
  '/bin',
  '/usr/sbin',
  '/sbin',
  '/run/current-system/sw/bin',
];

export const searchPath = (environment: Environment): string[] => [
  ...new Set((environment.PATH ?? '').split(':').filter((folder) => isAbsolute(folder))),
];

export function isProgram(path: string): boolean {
  const stats = stat(path);
  return stats !== undefined && stats.isFile() && (stats.mode & 0o111) !== 0;
}

/** Whether a sandbox could have put something at this path, or on the way to it. */
export function passesThrough(path: string, writable: readonly string[]): boolean {
  const trace = traceLinks(path);
  return (
    !trace ||
    [trace.real, ...trace.links.map((link) => link.path)].some((step) => isWithinAny(step, writable))
  );
}

/** Every program of that name in the folders, except where a sandbox can write. */
export const findPrograms = (
  name: string,
  folders: readonly string[],
  writable: readonly string[],
): string[] =>
  folders
    .map((folder) => join(folder, name))
    .filter((path) => isProgram(path) && !passesThrough(path, writable));

export const findSystemProgram = (name: string): string | undefined =>
  SYSTEM_PATH.map((folder) => `${folder}/${name}`).find(isProgram);

/** A program for the host to run. `npx` puts node_modules folders, which sandboxes write, first on PATH. */
export function findHostPrograms(
  name: string,
  environment: Environment,
  writable: readonly string[],
): string[] {
  const folders = searchPath(environment).filter((folder) => !folder.includes('/node_modules/'));
  return findPrograms(name, [...new Set([...folders, ...SYSTEM_PATH])], writable);
}

/** The user's PATH without the folders that a sandbox can write. */
export const hostOnlyPath = (environment: Environment, project: string): string =>
  searchPath(environment)
    .filter((folder) => !folder.includes('/node_modules/') && !passesThrough(folder, [project]))
    .join(':');

/** Tells which options a program knows from its own text, which is far quicker than running it. */
export function optionsOf(program: string): (option: string) => boolean {
  const content = peekBytes(program, { limit: 32 * MEGABYTE });
  return (option) => content?.includes(option) ?? false;
}
