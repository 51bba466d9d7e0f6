import assert from 'node:assert/strict';
import { GIT_INIT, write } from '../support/machine.ts';
import { IDENTITY } from './support.ts';

export const COMMIT = ['--git', 'commit'];
export const BOTH = [...COMMIT, '--review'];

/** A shell line that commits a change to one file, with the file's name for a subject. */
export const commit = (name) => `echo ${name} >> ${name} && git add -A && git commit -qm ${name}`;

/** A shell line that checks the repository, and prints its branch, its commits and its status. */
export const STATE =
  'git fsck --no-dangling >&2; git branch --show-current; git log --format=%s; git status --porcelain';

export async function makeRepository(machine, files = { file: 'one\n' }, env = {}) {
  const user = machine.user(files, env);
  write(user.home, { '.gitconfig': IDENTITY });
  await user.host(GIT_INIT);
  return user;
}

/** The command that a report offers after these words. */
export function findOffered(report, words) {
  const command = new RegExp(`${words}: (.+)`).exec(report)?.[1];
  assert.ok(command, `no "${words}" in:\n${report}`);
  return command;
}
