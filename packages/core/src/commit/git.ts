import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { SbxError } from '../errors.js';
import { makePrivateFolder } from '../host/files.js';
import type { Environment, Host } from '../host/host.js';
import { findHostPrograms, findSystemProgram } from '../host/programs.js';
import { printable } from '../text/printable.js';
import { objectsOf, type CommitRecord, type Refs } from './record.js';

/** Runs git on the user's repository. Its input and output have one character for each byte. */
export type Git = (args: string[], input?: string | Readable, environment?: Environment) => Promise<string>;

export const asText = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();
export const linesOf = (output: string): string[] => output.split('\n').filter(Boolean);

/** Git with no hooks, and with an empty folder for a work tree, so that it reads no file that a sandbox wrote. */
export function openGit(
  { project, repository }: Pick<CommitRecord, 'project' | 'repository'>,
  folder: string,
  host: Host,
): Git {
  const program = findSystemProgram('git') ?? findHostPrograms('git', host.environment, [project])[0];
  if (!program) throw new SbxError('unsupported', '--git commit needs git on the host. Install it.');
  const cwd = makePrivateFolder(join(folder, 'empty'));
  const { HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = host.environment;
  const base = {
    ...{ HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_DIR: repository.gitFolder, GIT_WORK_TREE: cwd },
    ...{
      GIT_LITERAL_PATHSPECS: '1',
      GIT_NO_REPLACE_OBJECTS: '1',
      GIT_NO_LAZY_FETCH: '1',
      GIT_ALLOW_PROTOCOL: '',
    },
  };
  const settings = ['core.hooksPath=/dev/null', 'core.fsmonitor=false'].flatMap((setting) => ['-c', setting]);
  return async (args, input = '', environment = {}) => {
    // In a session of its own, git outlasts a Ctrl-C that was meant for the agent.
    const child = spawn(program, [...settings, ...args], {
      cwd,
      env: { ...base, ...environment },
      detached: true,
    });
    child.stdin.on('error', () => {});
    if (typeof input === 'string') child.stdin.end(input, 'latin1');
    else input.pipe(child.stdin);
    const [output, errors, [status]] = await Promise.all([
      child.stdout.setEncoding('latin1').toArray(),
      child.stderr.setEncoding('utf8').toArray(),
      once(child, 'close'),
    ]);
    if (status === 0) return output.join('');
    const said = printable(linesOf(errors.join(''))[0] ?? 'it was stopped').slice(0, 300);
    throw new SbxError('setup-failed', `git failed: ${said}`);
  };
}

/** Lets one command read the collected objects as well. The quotes are for a colon in the path. */
export const withCollected = (folder: string): Environment => ({
  GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${objectsOf(folder).replace(/["\\]/g, '\\$&')}"`,
});

export interface UserRefs extends Refs {
  /** The targets of symbolic refs, which `tips` leaves out. */
  symbolic: Record<string, string>;
  /** Branches that some worktree has checked out. */
  checkedOut: string[];
}

/** The user's refs. The stash stays the user's own. */
export async function readUserRefs(git: Git): Promise<UserRefs> {
  const orNothing = (args: string[]): Promise<string | undefined> =>
    git(args).then(
      (output) => asText(output.replace(/\n$/, '')),
      () => undefined,
    );
  const format = '%(refname) %(objectname) %(symref) %(if)%(worktreepath)%(then)used%(end)';
  const [listing, ref, commit] = await Promise.all([
    git(['for-each-ref', `--format=${format}`]),
    orNothing(['symbolic-ref', '-q', 'HEAD']),
    orNothing(['rev-parse', '-q', '--verify', 'HEAD']),
  ]);
  const refs: UserRefs = { head: { ref, commit }, tips: {}, symbolic: {}, checkedOut: [] };
  for (const [name = '', id = '', target, isUsed] of linesOf(asText(listing)).map((line) =>
    line.split(' '),
  )) {
    if (target) refs.symbolic[name] = target;
    else if (name !== 'refs/stash') refs.tips[name] = id;
    if (isUsed) refs.checkedOut.push(name);
  }
  return refs;
}
