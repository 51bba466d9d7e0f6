import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { linkOrCopy } from '../support/bed-engines.js';
import { baseRoot } from '../support/container-bed.js';
import { assertRan, eventually, write } from '../support/machine.js';

export const TIME_LIMIT = { timeout: 300_000 };

/** The options that choose a back end in this bed. */
export function backendFlags(bed, name) {
  if (name !== 'rootfs') return ['--backend', name];
  // The cached root is in a folder that is closed to the bed's user.
  linkOrCopy(baseRoot, join(bed.root, 'rootfs'));
  return ['--rootfs', join(bed.root, 'rootfs')];
}

let count = 0;

/** A home and a project of their own, and ways to run sbx there with `flags`. */
export function newUser(bed, flags, files = {}, variables = {}) {
  const home = join(bed.homes, `home-${++count}`);
  const project = join(home, 'project');
  for (const folder of [home, project]) mkdirSync(folder);
  write(project, files);
  bed.give(home);
  const place = (options = {}) => ({
    cwd: project,
    timeout: TIME_LIMIT.timeout,
    ...options,
    env: { HOME: home, ...variables, ...options.env },
  });
  const sbx = (args, options) => bed.run(['sbx', ...args], place(options));
  return {
    home,
    project,
    sbx,
    host: async (script) => assertRan(await bed.run(['bash', '-ec', script], place())),
    inside: (script, more = [], options) =>
      sbx(['run', ...flags, ...more, '--', 'bash', '-c', script], options),
    terminal: () => bed.terminal(place()),
    session: (more = []) => openSession(bed, [...flags, ...more], place({ stdio: 'pipe' })),
  };
}

/** A sandbox with a shell in it. `ask` runs one line there, and `pid` is sbx's own in the bed. */
async function openSession(bed, flags, options) {
  const loop = 'while IFS= read -r line; do (eval "$line") </dev/null 2>&1; printf "\\0"; done';
  const line = ['sbx', 'run', ...flags, '--', 'bash', '-c', loop];
  const child = bed.spawn(['sh', '-c', 'printf "$$\\0"; exec "$@"', 'sh', ...line], options);
  let [stdout, stderr, asked] = ['', '', 0];
  child.stdout.on('data', (text) => (stdout += text));
  child.stderr.on('data', (text) => (stderr += text));
  child.stdin.on('error', () => {});
  const ended = new Promise((resolve) => child.on('close', (status) => resolve({ status, stderr })));
  const ask = async (script) => {
    const index = ++asked;
    child.stdin.write(`${script.replaceAll('\n', ' ')}\n`);
    await eventually(
      () => stdout.split('\0').length > index + 1 || child.exitCode !== null,
      () => `${script}\n${stderr}`,
    );
    const [answer, after] = stdout.split('\0').slice(index);
    if (after === undefined) throw new Error(`the sandbox ended:\n${stderr}`);
    return answer.trim();
  };
  await ask('true');
  return {
    ask,
    ended,
    pid: stdout.split('\0')[0],
    end() {
      child.stdin.end();
      return ended;
    },
  };
}
