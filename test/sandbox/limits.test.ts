import assert from 'node:assert/strict';
import { accessSync, constants, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { limitsLeftBehind, parentGroup } from '#core/backends/bwrap/cgroup-tree.js';
import { assertRan, openMachine, throughExec, write } from '../support/machine.js';

const { lab, user } = await openMachine();

// The cgroups that root may change are closed to the lab's ordinary user.
const asOwner = { root: process.getuid() === 0 };

function needsCgroups() {
  try {
    for (const controller of ['memory', 'pids']) {
      accessSync(parentGroup([controller], readFileSync('/proc/self/cgroup', 'utf8')).folder, constants.W_OK);
    }
    return {};
  } catch (error) {
    if (process.env.CI === 'true') throw error;
    return { skip: 'missing delegated cgroups' };
  }
}

test('--memory and --pids hold, and the same work passes under higher limits', needsCgroups(), async () => {
  const allocate = `python3 -c 'data = b"x" * 200_000_000'`;
  const killed = await user().inside(allocate, ['--memory', '64M'], asOwner);
  assertRan(killed, 137);
  assert.match(killed.stderr, /1 process was killed for lack of memory\. The limit was --memory 64M/);
  const roomy = await user().inside(
    `${allocate} && echo done && kill -KILL $$`,
    ['--memory', '512M', '--pids', '100'],
    asOwner,
  );
  assert.equal(assertRan(roomy, 137), 'done\n');
  assert.doesNotMatch(roomy.stderr, /lack of memory/);
  const threads = `python3 -c 'import threading as t, time; [t.Thread(target=time.sleep, args=[0.5]).start() for _ in range(40)]'`;
  assert.match((await user().inside(threads, ['--pids', '20'], asOwner)).stderr, /can't start new thread/);
  assertRan(await user().inside(threads, ['--pids', '100'], asOwner));
});

test('the limits hold for sbx exec too', needsCgroups(), async () => {
  const script = `python3 -c 'data = b"x" * 200_000_000'; echo "memory $?"
    python3 -c 'import threading as t, time; [t.Thread(target=time.sleep, args=[0.5]).start() for _ in range(40)]'; echo "threads $?"`;
  const run = async (...flags) => assertRan(await user({}, {}, throughExec).inside(script, flags, asOwner));
  assert.equal(await run('--memory', '64M', '--pids', '20'), 'memory 137\nthreads 1\n');
  assert.equal(await run('--memory', '512M', '--pids', '100'), 'memory 0\nthreads 0\n');
});

test('where no cgroup is delegated, a limit is refused and nothing runs', async () => {
  const me = user({}, {}, ['bwrap', '--dev-bind', '/', '/', '--tmpfs', '/sys/fs/cgroup']);
  const result = await me.inside('echo ran', ['--pids', '100']);
  assert.equal(assertRan(result, 125), '');
  assert.match(result.stderr, /--pids needs a cgroup that you may change.*systemd-run/);
  const inPod = await me.inside('echo ran', ['--memory', '1G'], {
    env: { KUBERNETES_SERVICE_HOST: '192.0.2.1' },
  });
  assert.equal(assertRan(inPod, 125), '');
  assert.match(inPod.stderr, /--memory needs a cgroup.*In a pod.*resources\.limits\.memory/);
});

test('under cgroups version 2, the group goes under the nearest ancestor that has the controller', () => {
  const root = write(`${lab.root}/cgroup`, {
    'cgroup.subtree_control': 'cpu memory pids\n',
    'user/app/cgroup.subtree_control': 'pids\n',
  });
  const parents = ['pids', 'memory'].map(
    (controller) => parentGroup([controller], '0::/user/app/shell.scope\n', root).folder,
  );
  assert.deepEqual(parents, [`${root}/user/app`, root]);
});

test('each limit of the groups that a sandbox leaves is found, and none of those that it stays under', () => {
  const root = write(`${lab.root}/limited`, {
    'user/memory.max': '1000\n',
    'user/work/cpu.max': '50000 100000\n',
    'user/work/cpuset.cpus': '0-1,3\n',
    'user/work/memory.max': 'max\n',
    'user/work/idle/cpu.max': 'max 100000\n',
    'user/work/idle/cpuset.cpus': '\n',
    'user/work/idle/shell/cgroup.max.depth': '3\n',
    'user/work/idle/shell/io.max': '8:0 rbps=max wbps=max\n8:16 rbps=4096 wbps=max\n',
    'user/work/idle/shell/memory.current': '77\n',
    'user/work/idle/shell/memory.swap.max': '0\n',
  });
  const found = limitsLeftBehind(`${root}/user/work/idle/shell`, `${root}/user/manager/app`);
  assert.deepEqual(
    found.map((limits) => limits.map((limit) => limit.join(': '))),
    [
      ['cpu.max: 50000 100000', 'cpuset.cpus: 0-1,3'],
      ['io.max: 8:16 rbps=4096 wbps=max', 'memory.swap.max: 0'],
    ],
  );
});
