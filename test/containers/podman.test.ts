import assert from 'node:assert/strict';
import { it } from 'node:test';
import { baseImage, baseRoot } from '../support/container-bed.js';
import { write } from '../support/machine.js';
import { engineSuite } from './engines.js';
import { describeBackend } from './suites.js';
import { newUser, TIME_LIMIT } from './users.js';

describeBackend('podman', (place) => {
  engineSuite(place);

  it('refuses a limit that it would ignore', TIME_LIMIT, async () => {
    // The bed delegates no cgroup to its user.
    const { status, stderr } = await newUser(place().bed, place().flags).inside('true', ['--memory', '1G']);
    assert.equal(status, 125);
    assert.match(stderr, /podman cannot enforce --memory here/);
  });

  if (process.env.SBX_TEST_ALL) {
    it('reports a memory kill, where root runs it', TIME_LIMIT, async (t) => {
      const { bed, flags } = place();
      const store = `${bed.root}/root-podman`;
      write(store, {
        conf: `[storage]\ndriver="overlay"\ngraphroot="${store}/graph"\nrunroot="/run/root-podman"\n`,
      });
      const env = {
        CONTAINERS_STORAGE_CONF: `${store}/conf`,
        XDG_RUNTIME_DIR: undefined,
        HOME: `${store}/home`,
      };
      const asRoot = (script) =>
        bed.run(['bash', '-ec', script], { root: true, env, cwd: store, ...TIME_LIMIT });
      t.after(() => asRoot('rmdir /sys/fs/cgroup/{,*/}libpod_parent{/conmon,}'));
      const { status, stderr } = await asRoot(`tar -C ${baseRoot} -c . | podman import -q - ${baseImage}
        mkdir -p ~/project; cd ~/project
        sbx run ${flags.join(' ')} --image ${baseImage} --memory 150M -- node -e 'Buffer.alloc(300e6, 1)'`);
      assert.equal(status, 137, stderr);
      assert.match(stderr, /1 process was killed for lack of memory.*--memory 150M/);
    });
  }
});
