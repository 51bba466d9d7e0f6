import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { essentials } from './essentials.js';
import { bootGuest, RESTRICT_AS_UBUNTU } from './guest.js';
import { limits } from './limits.js';
import { newProject } from './project.js';

describe('Debian on amd64', () => {
  let guest;
  before(async () => (guest = await bootGuest('amd64')));
  after(() => guest?.close());

  it('has systemd, AppArmor and cgroups version 2', async () => {
    const facts =
      'uname -m; cat /proc/1/comm /sys/module/apparmor/parameters/enabled; stat -fc %T /sys/fs/cgroup';
    assert.equal(await guest.must(facts), 'x86_64\nsystemd\nY\ncgroup2fs\n');
  });

  describe('as installed', () => essentials(() => guest));
  describe('limits', () => limits(() => guest));

  describe("under Ubuntu's restriction", () => {
    before(async () => {
      await guest.must(RESTRICT_AS_UBUNTU);
      const project = await newProject(guest);
      const refused = await project.run('sbx run -- echo ran');
      assert.deepEqual([refused.status, refused.stdout], [125, ''], refused.stderr);
      assert.match(refused.stderr, /the sandbox did not start[^]*AppArmor/);
      const advice = refused.stderr.match(/^ +sudo .*/gm);
      assert.equal(advice.length, 1);
      const doctor = await project.run('sbx doctor');
      assert.notEqual(doctor.status, 0);
      assert.ok(doctor.stdout.includes(advice[0].trim()), doctor.stdout);

      await project.must(advice[0]);
      assert.notEqual((await guest.run('unshare --map-root-user true')).status, 0);
    });

    describe('after the line that sbx advised', () =>
      essentials(() => guest, { label: 'bwrap//&unpriv_bwrap (enforce)' }));
  });
});
