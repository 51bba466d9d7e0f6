import { execFile } from 'node:child_process';
import type { Environment, Host } from './host.js';
import { findHostPrograms, findSystemProgram } from './programs.js';

export interface GitQuery {
  cwd: string;
  /** Where sandboxes write, and so where git itself must not come from. */
  writable: string[];
  input?: string;
  environment?: Environment;
}

/**
 * Asks git a read-only question; undefined if git is missing or fails. Callers use only plumbing that runs no
 * filter or hook. The file system monitor and lazy fetching, which a repository could turn on, are off.
 */
export function askGit(host: Host, args: string[], query: GitQuery): Promise<string | undefined> {
  const git = findSystemProgram('git') ?? findHostPrograms('git', host.environment, query.writable)[0];
  if (!git) return Promise.resolve(undefined);
  const { HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = host.environment;
  const env = {
    HOME,
    XDG_CONFIG_HOME,
    GIT_CONFIG_GLOBAL,
    GIT_LITERAL_PATHSPECS: '1',
    GIT_NO_LAZY_FETCH: '1',
    GIT_ALLOW_PROTOCOL: '',
    ...query.environment,
  };
  return new Promise((resolve) => {
    const options = { cwd: query.cwd, env, timeout: 10_000, maxBuffer: 1 << 28 };
    const child = execFile(git, ['-c', 'core.fsmonitor=false', ...args], options, (error, stdout) =>
      resolve(error ? undefined : stdout),
    );
    child.stdin?.on('error', () => {}).end(query.input);
  });
}
