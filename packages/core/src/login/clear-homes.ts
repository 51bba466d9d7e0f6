import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { holdsToken } from '../home/logins.js';
import { homesFolder } from '../home/storage.js';
import { agreedLoginFile, readHomeLogin, syncLogin, writeHomeLogin } from '../home/sync-login.js';
import { listFolder, lstat } from '../host/files.js';
import type { Host } from '../model/host.js';
import type { Preset } from '../preset/schema.js';
import { attempt } from '../text/errors.js';

export const listHomes = (preset: Preset, host: Host): string[] => {
  const folder = join(homesFolder(host), preset.name);
  return listFolder(folder).map((scope) => join(folder, scope, 'home'));
};

/**
 * Takes a login's real tokens out of these homes. A home has them if it was kept in step with the shared login:
 * by a release that had no broker, or by a run that was handed the token.
 */
export function takeTokensFromHomes(preset: Preset, provider: string, homes: string[], host: Host): void {
  const login = preset.logins![provider]!;
  for (const home of homes.filter((each) => lstat(agreedLoginFile(each, provider)))) {
    const own = attempt(() => readHomeLogin(home, login));
    // A run that was killed just after a renewal has the only valid token.
    if (own && holdsToken(own, login)) syncLogin(preset, provider, home, host);
    // The record goes first: beside it, a run that is still going would take the emptied file for a logout.
    rmSync(agreedLoginFile(home, provider), { force: true });
    if (lstat(home)) writeHomeLogin(home, login, {});
  }
}
