import { join, resolve } from 'node:path';
import { lstat } from '../../host/files.js';
import { runGit } from '../../host/git.js';
import { expandPath, realPath } from '../../host/paths.js';
import { hostOnlyPath, passesThrough } from '../../host/programs.js';
import type { Environment, Host } from '../../model/host.js';
import { ancestors } from '../../model/paths.js';
import type { Repository } from '../../model/repository.js';
import { SbxError } from '../../text/errors.js';
import { printable, quoted } from '../../text/printable.js';

export type Setting = [key: string, value: string];

/** The settings that say how a remote is reached. No other is given to the git that holds the user's credentials. */
const TRANSPORT = /^((credential|http|ssh)\.|core\.(sshcommand|askpass)$|protocol\.version$)/;
const ADDRESSES = /^(url\.|remote\..+\.(url|pushurl|proxy|uploadpack|receivepack|promisor)$)/;
const GIT_TRANSPORT_VARIABLE = /^GIT_(SSH|SSL_|ASKPASS$|HTTP_|PROXY_SSL_)/;
const NAMES_PROGRAM = /^(GIT_|SSH_ASKPASS$)/;

export interface UserSettings {
  transport: Setting[];
  addresses: Setting[];
  environment: Environment;
}

/** Reads the user's settings once, before the sandbox starts, without those from a file that a sandbox can write. */
export async function readUserSettings(
  { gitFolder, commonFolder }: Repository,
  writable: string[],
  host: Host,
): Promise<UserSettings> {
  const variables = Object.entries(host.environment);
  const configVariables = Object.fromEntries(variables.filter(([name]) => name.startsWith('GIT_CONFIG_')));
  const listing = await runGit(host, ['config', '--list', '--includes', '--show-origin', '-z'], {
    cwd: '/',
    writable,
    environment: { ...configVariables, GIT_DIR: gitFolder },
  });
  const ownFiles = [join(commonFolder, 'config'), join(gitFolder, 'config.worktree')].map(realPath);
  const isUsers = (origin: string): boolean => {
    if (!origin.startsWith('file:')) return true;
    const file = resolve('/', origin.slice('file:'.length));
    return ownFiles.includes(realPath(file)) || !passesThrough(file, writable);
  };
  const settings = [...String(listing).matchAll(/([^\0]*)\0([^\n\0]*)(?:\n([^\0]*))?\0/g)]
    .filter(([, origin = '']) => isUsers(origin))
    .map(([, , key = '', value = 'true']): Setting => [key, value]);
  const transport = settings.filter(([key]) => TRANSPORT.test(key));
  const kept = variables.filter(([name]) => !name.startsWith('GIT_') || GIT_TRANSPORT_VARIABLE.test(name));
  const checked = [...transport, ...kept.filter(([name]) => NAMES_PROGRAM.test(name))];
  for (const [name, value = ''] of [...checked, ["ssh's config", '~/.ssh/config']]) {
    refuseWritablePath(name ?? '', value, writable, host);
  }
  const PATH = writable.reduce((path, folder) => hostOnlyPath({ PATH: path }, folder), host.environment.PATH);
  return {
    transport,
    addresses: settings.filter(([key]) => ADDRESSES.test(key)),
    environment: { ...Object.fromEntries(kept), PATH },
  };
}

/** A relative path needs no check, since git runs in a folder of sbx's own. */
function refuseWritablePath(name: string, value: string, writable: string[], host: Host): void {
  const expanded = value.replace(/\$HOME\b|\$\{HOME\}|(?<![\w/])~(?=\/)/g, () => host.home);
  const words = [...expanded.matchAll(/\/[^\s"';|&]*/g)].map(([word]) => expandPath(word, '/', host.home));
  const path =
    words.find((word) => passesThrough(findExistingPart(word), writable)) ??
    writable.find((folder) => expanded.includes(`${folder}/`));
  if (!path) return;
  throw new SbxError(
    'bad-input',
    `--git push: ${printable(name)} uses ${quoted(path)}, which the sandbox can write and the host would trust. ` +
      'Move it out of the writable folders, or use --git commit.',
  );
}

const findExistingPart = (path: string): string => [path, ...ancestors(path)].find(lstat) ?? '/';

/** Gives git these settings and no others. They go in variables, since some hold credentials. */
export const toConfigVariables = (settings: Setting[]): Environment => ({
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_COUNT: String(settings.length),
  ...Object.fromEntries(
    settings.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]),
  ),
});
