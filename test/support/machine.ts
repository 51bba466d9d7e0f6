import assert from 'node:assert/strict';
import {
  chmodSync,
  existsSync,
  realpathSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { after } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
// The package's entry would load the conformance check too, and with it most of core.
import { createLab } from '#testkit/lab/create-lab.js';

export const checkout = resolve(import.meta.dirname, '../..');
export const sbxBin = join(checkout, 'packages/cli/bin/sbx.cjs');

/** Writes files under a folder. One that starts with #! is made executable. */
export function write(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    const file = join(folder, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    if (String(content).startsWith('#!')) chmodSync(file, 0o755);
  }
  return folder;
}

export const read = (...parts) => readFileSync(join(...parts), 'utf8');

/** Every path in a tree with its mode and content. */
export function snapshot(folder) {
  return readdirSync(folder, { withFileTypes: true }).map(({ name }) => {
    const path = join(folder, name);
    const stats = lstatSync(path);
    if (stats.isDirectory()) return [name, stats.mode, snapshot(path)];
    return [name, stats.mode, stats.isSymbolicLink() ? readlinkSync(path) : read(path)];
  });
}

/** Waits until `check` returns something, and returns that. */
export async function eventually(check, what = String(check)) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(25)) {
    const result = await check();
    if (result) return result;
  }
  assert.fail(`never happened: ${typeof what === 'function' ? what() : what}`);
}

export function assertRan(result, status = 0) {
  assert.equal(result.status, status, `${result.stderr}\n${result.stdout}`);
  return result.stdout;
}

/** A lab for one test file, with the built sbx. `user()` gives each test a home and a project of its own. */
export async function openMachine() {
  const lab = await createLab();
  after(() => lab.close());
  let count = 0;
  const user = (files = {}, env = {}, wrapper = []) => {
    const root = join(lab.root, `user-${++count}`);
    const [home, project] = [join(root, 'home'), join(root, 'home/project')];
    mkdirSync(project, { recursive: true });
    write(project, files);
    return userIn(lab, { root, home, project, env: { HOME: home, ...env }, wrapper });
  };
  return { lab, user };
}

/** Whether a step shows progress depends on the machine's load. */
export const withoutProgress = (text) => text.replace(/^sbx: .* \(\d+ s\)\n/gm, '');

function userIn(lab, place) {
  const withDefaults = (options = {}) => ({
    cwd: place.project,
    ...options,
    env: { ...place.env, ...options.env },
  });
  // sbx trusts the lab through SSL_CERT_FILE. With this variable too, Node would parse all its roots at each start.
  const forSbx = (options) => {
    const { env, ...rest } = withDefaults(options);
    return { ...rest, env: { NODE_EXTRA_CA_CERTS: undefined, ...env } };
  };
  const sbx = async (args, { showProgress, ...options } = {}) => {
    const result = await lab.run([...place.wrapper, process.execPath, sbxBin, ...args], forSbx(options));
    return showProgress ? result : { ...result, stderr: withoutProgress(result.stderr) };
  };
  const shellLine = (script, flags = []) => ['run', ...flags, '--', 'bash', '-c', script];
  const start = (args, options) =>
    watch(
      lab.spawn([...place.wrapper, process.execPath, sbxBin, ...args], forSbx({ stdio: 'pipe', ...options })),
    );
  return {
    ...place,
    sbx,
    start,
    /** Runs a script on the host, which must succeed. */
    host: async (script, options) => assertRan(await lab.run(['bash', '-ec', script], withDefaults(options))),
    /** Runs a script in a sandbox. */
    inside: (script, flags, options) => sbx(shellLine(script, flags), options),
    /** Starts a sandbox with a shell in it. `ask(script)` runs one script there and returns its output. */
    async session(flags = [], options = {}) {
      const running = start(
        shellLine('while IFS= read -r line; do (eval "$line") </dev/null 2>&1; echo "<done>"; done', flags),
        options,
      );
      const ask = async (script) => {
        const from = running.stdout.length;
        running.child.stdin.write(`${script}\n`);
        await eventually(
          () => running.stdout.includes('<done>\n', from),
          () => `${script}\n${running.stderr}`,
        );
        return running.stdout.slice(from, -'<done>\n'.length);
      };
      await ask('true');
      return Object.assign(running, {
        ask,
        end() {
          running.child.stdin.end();
          return running.ended;
        },
      });
    },
    /** A terminal in which `sbx` is the built command. It waits on no notice, unless `SBX_NOTICE_SECONDS` is given. */
    async terminal(options) {
      const bin = write(join(place.root, 'bin'), {
        sbx: `#!/bin/sh\nexec '${process.execPath}' '${sbxBin}' "$@"\n`,
      });
      const { env, ...rest } = withDefaults(options);
      return lab.terminal({
        ...rest,
        env: { SBX_NOTICE_SECONDS: '0', ...env, PATH: `${bin}:${env.PATH ?? lab.env.PATH}` },
      });
    },
  };
}

function watch(child) {
  const running = { child, stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (running.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (running.stderr += text));
  child.stdin.on('error', () => {});
  const ended = new Promise((done) =>
    child.on('close', (status, signal) =>
      done({ status, signal, stdout: running.stdout, stderr: running.stderr }),
    ),
  );
  return Object.assign(running, { ended });
}

/** A shell line that makes the current folder a repository with one commit of all its files. */
export const GIT_INIT =
  'git init -q -b main && git add -A && git -c user.name=Tester -c user.email=tester@example.com commit -q --allow-empty -m first';

/** A wrapper for `user()`: the same machine, with some files replaced by others. */
export const replacing = (files) => [
  ...['bwrap', '--dev-bind', '/', '/'],
  ...Object.entries(files).flatMap(([path, other]) => ['--ro-bind', other, realpathSync(path)]),
];

/** A machine that does not let sbx set up a network namespace of its own. */
export const captureForbidden = () =>
  replacing({ [['/usr/bin/ip', '/usr/sbin/ip'].find(existsSync)]: '/bin/false' });

/** A wrapper for `user()`: each command runs by `sbx exec`, in a sandbox that was started idle. */
export const throughExec = [join(import.meta.dirname, 'through-exec.sh')];

const commandLine = (pid) => {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
};

/** Whether any process has this text on its command line. */
export const isRunning = (marker) => readdirSync('/proc').some((pid) => commandLine(pid).includes(marker));
