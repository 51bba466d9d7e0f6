import assert from 'node:assert/strict';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import { baseImage } from '../support/container-bed.js';
import { assertRan } from '../support/machine.js';
import { needs, toolBin } from '../support/tools.js';
import { engineSuite } from './engines.js';
import { assertAgentWorks, describeBackend } from './suites.js';
import { newUser, TIME_LIMIT } from './users.js';

describeBackend('docker', (place) => {
  const user = (files, variables) => newUser(place().bed, place().flags, files, variables);
  engineSuite(place);

  it('uses an image that has the agent as it is', { ...TIME_LIMIT, ...needs('crush') }, async () => {
    const builder = user({ Dockerfile: `FROM ${baseImage}\nCOPY crush /usr/local/bin/\n` });
    copyFileSync(join(toolBin('crush'), 'crush'), join(builder.project, 'crush'));
    await builder.host('docker build -q -t ready .');
    const said = await assertAgentWorks(place().bed, [...place().flags, '--image', 'ready']);
    assert.doesNotMatch(said, /building/);
  });

  it('names an image that cannot be pulled, or has no Node', TIME_LIMIT, async () => {
    const me = user({ Dockerfile: `FROM ${baseImage}\nENV PATH=/usr/bin:/bin\n` });
    const missing = await me.inside('true', ['--image', 'images.test/missing']);
    assertRan(missing, 125);
    assert.match(missing.stderr, /could not pull "images\.test\/missing"/);
    await me.host('docker build -q -t bare .');
    const bare = await me.inside('true', ['--image', 'bare']);
    assertRan(bare, 125);
    assert.match(bare.stderr, /could not start the image "bare": it has no node/);
  });

  it('enforces limits on memory, processes and CPUs', TIME_LIMIT, async () => {
    const script = `node -e 'Buffer.alloc(300e6, 1)'; echo "memory $?"
      cat /sys/fs/cgroup/cpu/cpu.cfs_quota_us /sys/fs/cgroup/cpu.max
      sh -c 'for i in $(seq 100); do sleep 100 >/dev/null 2>&1 & done'; echo "forks $?"`;
    assert.match((await user().inside(script)).stdout, /memory 0[^]*forks 0/);
    const limited = await user().inside(script, ['--memory', '150M', '--pids', '64', '--cpus', '1.5']);
    assert.match(limited.stdout, /memory 137\n150000[^]*forks [1-9]/);
    assert.match(limited.stderr, /1 process was killed for lack of memory.*--memory 150M/);
  });

  it('names the memory limit when the whole container is killed', TIME_LIMIT, async () => {
    // Files count towards the limit, but towards no process, so the kernel kills the largest: the bridge.
    const fill = (size) => user().inside(`head -c ${size} /dev/zero >/tmp/file`, ['--memory', '100M']);
    const [small, large] = await Promise.all([fill('10M'), fill('300M')]);
    assertRan(small);
    assert.doesNotMatch(small.stderr, /lack of memory/);
    assertRan(large, 137);
    assert.match(large.stderr, /killed.* for lack of memory.*--memory 100M/);
  });

  it('runs under gVisor', TIME_LIMIT, async () => {
    await place().bed.serve('allowed.test');
    const me = user({ '.env': 'canary', 'notes.txt': 'notes' });
    const script = `dmesg; echo "[$(cat .env notes.txt)]"; echo made >made
      curl -sS https://allowed.test; curl -sS https://refused.test 2>&1; exit 5`;
    const output = assertRan(
      await me.inside(script, ['--container-runtime', 'runsc', '--allow', 'allowed.test']),
      5,
    );
    assert.match(output, /gVisor[^]*\[notes\]\nhello from allowed\.test.*403/);
    assert.equal(await me.host('cat made'), 'made\n');
  });

  it('refuses a read-only folder in which the engine would leave a mount writable', TIME_LIMIT, async () => {
    const me = user();
    const disk = join(me.home, 'shown/disk');
    await me.host(`mkdir -p ${disk}`);
    assertRan(await place().bed.run(['mount', '-n', '-t', 'tmpfs', 'tmpfs', disk], { root: true }));
    const result = await me.inside(`touch ${disk}/made`, ['--ro', '../shown']);
    assert.match(result.stderr, /is a mount that the engine leaves writable|Read-only/);
    assert.equal(await me.host(`ls ${disk}`), '');
  });

  it('is picked when bubblewrap is missing, and never when it fails', TIME_LIMIT, async () => {
    const { bed } = place();
    const withBubblewrap = async (change, env, line = ['run', '--', 'cat', '/usr/share/sbx-test-root']) => {
      const me = user();
      // The bed's /usr is an overlay of its own.
      assertRan(await bed.run(['sh', '-ec', `mv /usr/bin/bwrap /usr/bin/kept; ${change}`], { root: true }));
      const result = await me.sbx(line, { env });
      assertRan(await bed.run(['mv', '/usr/bin/kept', '/usr/bin/bwrap'], { root: true }));
      return result;
    };
    const picked = await withBubblewrap('');
    assert.equal(assertRan(picked), 'the test root\n');
    assert.match(picked.stderr, /bubblewrap is not available, so this runs in docker/);

    const broken = await withBubblewrap('cp /bin/false /usr/bin/bwrap');
    assertRan(broken, 125);
    assert.doesNotMatch(broken.stderr, /runs in docker/);

    const doctor = (change) => withBubblewrap(change, {}, ['doctor']);
    assert.match(assertRan(await doctor('')), /sandboxes run in docker[^]*^ok +secrets/m);
    const notRoots = 'cp /usr/bin/kept /usr/bin/bwrap; chown 1000 /usr/bin/bwrap';
    assertRan(await withBubblewrap(notRoots), 125);
    assert.match(assertRan(await doctor(notRoots), 1), /^FAIL bubblewrap[^]*root does not own/);

    const noEngine = { DOCKER_HOST: `unix://${bed.root}/none`, CONTAINER_HOST: `unix://${bed.root}/none` };
    const nothing = await withBubblewrap('', noEngine);
    assertRan(nothing, 125);
    assert.match(nothing.stderr, /bubblewrap is not installed\. To install it/);
  });
});
