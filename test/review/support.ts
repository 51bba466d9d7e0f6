import { needs, toolBin } from '../support/tools.ts';

/** The two ways to hold changes back. bubblewrap 0.8 has no overlay. */
export const METHODS = [
  { method: 'overlay', env: {}, options: {} },
  { method: 'copy', env: { SBX_BWRAP: `${toolBin('bwrap-0.8')}/bwrap` }, options: needs('bwrap-0.8') },
];

export const IDENTITY = '[user]\nname = Tester\nemail = tester@example.com\n';

/** A shell line that prints every path below the current folder, with its type, mode, target and content. */
export const LISTING = `{ find . -mindepth 1 -printf '%p %y %m %l\\0'; find . -type f -exec md5sum -z {} +; } | LC_ALL=C sort -z | cat -v | sed 's/\\^@/\\n/g'`;

export async function pendingIn(user, ...options) {
  const { stdout } = await user.sbx(['diff', '--json', ...options]);
  return JSON.parse(stdout).map(({ change, path }) => `${change} ${path}`);
}

export async function kill(session) {
  session.child.kill('SIGKILL');
  await session.ended;
}
