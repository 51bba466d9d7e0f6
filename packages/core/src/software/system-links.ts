import { readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { lstat, stat } from '../host/files.js';
import type { Host } from '../model/host.js';
import { loadState, saveState } from '../state/stored.js';
import { attempt } from '../text/errors.js';

const LEAVES_THE_SYSTEM = /^(\/|\.\.\/\.\.\/)(?!(usr|s?bin|lib\w*|nix\/store|etc\/alternatives)\/)/;
// A smaller folder is read as quickly as its record.
const WORTH_REMEMBERING = 100;

/**
 * The links in a system folder that lead out of the system, such as to /opt. /usr/bin has hundreds of links and
 * rarely changes, so the answer is remembered for as long as the folder's change time stands.
 */
export function linksLeavingSystem(folder: string, { folders }: Host): string[] {
  const record = join(folders.state, 'cache', `links${folder.replaceAll('/', '-')}.json`);
  const changed = stat(folder)?.ctimeMs;
  const known = lstat(record) && attempt(() => loadState<{ changed: number; links: string[] }>(record));
  if (known && known.changed === changed) return known.links;
  const entries = attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  const links = entries
    .filter((entry) => entry.isSymbolicLink())
    .map(({ name }) => `${folder}/${name}`)
    .filter((path) => LEAVES_THE_SYSTEM.test(attempt(() => readlinkSync(path)) ?? ''));
  // Until a run has made the state folder, planning writes nothing.
  if (entries.length >= WORTH_REMEMBERING && lstat(folders.state)) {
    attempt(() => saveState(record, { changed, links }));
  }
  return links;
}
