import { join, resolve } from 'node:path';
import { runGit } from '#core/internal/batch.js';
import { lstat, realPath, stat } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { quoted, SbxError } from '#core/internal/text.js';

/** A repository on this machine that tasks start from, and that their branches go to. */
export interface SourceRepository {
  /** The top of its work tree, or its git folder if it is bare. */
  path: string;
  gitFolder: string;
  commonFolder: string;
  objectFormat: string;
  /** Its HEAD when it was read. */
  commit: string;
}

/** Undefined for a bare repository. */
export const workTreeOf = ({ path, gitFolder }: SourceRepository): string | undefined =>
  path === gitFolder ? undefined : path;

/** Runs git in a folder that sbx or the user made. It has no time limit, since a repository may be large. */
export async function git(host: Host, cwd: string, args: string[], input?: string | Buffer): Promise<string> {
  return String(await runGit(host, args, { cwd, writable: [cwd], input, mustFinish: true })).trimEnd();
}

export async function readSource(path: string, host: Host): Promise<SourceRepository> {
  const refuse = (problem: string): SbxError => new SbxError('bad-input', `${quoted(path)} ${problem}`);
  if (!stat(path)?.isDirectory()) throw refuse('is not a folder. Check the path.');
  // Git would otherwise take a repository further up.
  if (!lstat(join(path, '.git')) && !lstat(join(path, 'HEAD'))) {
    throw refuse('is not the top of a git repository. Name one with repo, or run git init and commit.');
  }
  const query = [
    '--absolute-git-dir',
    '--git-common-dir',
    '--show-object-format',
    '--revs-only',
    'HEAD^{commit}',
  ];
  const answer = await git(host, path, ['rev-parse', ...query]);
  const [gitFolder = '', common = '', objectFormat = '', commit] = answer.split('\n');
  if (!commit) throw refuse('has no commit for a task to start from. Make one.');
  return { path, gitFolder, commonFolder: realPath(resolve(path, common)), objectFormat, commit };
}
