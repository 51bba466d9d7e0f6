import { userInfo } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { Environment, Host } from '../model/host.js';
import { attempt, errnoOf, SbxError } from '../text/errors.js';
import { realPath } from './paths.js';

export function readHost(options: { cwd?: string; environment?: Environment; sbx?: string } = {}): Host {
  const environment = options.environment ?? { ...process.env };
  // A container may run a uid that has no passwd entry.
  const account = attempt(() => userInfo());
  const home = environment.HOME || account?.homedir;
  if (!home || !isAbsolute(home) || realPath(home) === '/') {
    throw new SbxError(
      'bad-input',
      'HOME does not name a home folder. Set it to an absolute path other than /.',
    );
  }
  const xdg = (variable: string, fallback: string): string => {
    const value = environment[variable];
    return realPath(join(value && isAbsolute(value) ? value : join(home, fallback), 'sbx'));
  };
  return {
    environment,
    sbx: options.sbx ?? 'sbx',
    cwd: realPath(options.cwd ?? currentFolder()),
    home: realPath(home),
    user: { name: account?.username ?? 'user', uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 },
    folders: {
      config: xdg('XDG_CONFIG_HOME', '.config'),
      state: xdg('XDG_STATE_HOME', '.local/state'),
      data: xdg('XDG_DATA_HOME', '.local/share'),
    },
  };
}

function currentFolder(): string {
  try {
    return process.cwd();
  } catch (error) {
    throw new SbxError(
      'bad-input',
      `the current folder is gone (${errnoOf(error)}). Change to the project first.`,
    );
  }
}
