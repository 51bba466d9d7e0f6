// --memory and --pids under systemd and cgroups version 2.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { newProject, until } from './project.js';

const allocate = (size) =>
  `{ dd if=/dev/zero of=/dev/null bs=${size} count=1; } 2>/dev/null; echo "status $?"`;
const FORK = `perl -e 'for (1 .. 30) { $pid = fork // last; $pid or sleep and exit; $made++ } print "$made\\n"'`;
const OWN_GROUP = '/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)';
const NO_GROUP_LEFT = until('[ -z "$(find /sys/fs/cgroup -name "sbx-*")" ]');

/** Prints these limits of each group that holds the sandbox's shell, innermost first. */
const limitsOn = (
  files,
) => `group=/sys/fs/cgroup$(cut -d: -f3 /proc/$(pgrep -nf '^[^ ]*bash -c while')/cgroup)
  while [ $group != /sys/fs/cgroup ]; do
    (cd $group; grep -sH '^[0-9]' ${files} || true); group=\${group%/*}
  done`;

export function limits(guest) {
  it('they hold in a login session, for sbx exec too, and a kill is reported', async () => {
    const project = await newProject(guest());
    assert.match(await project.must('cat /proc/self/cgroup'), /session-\d+\.scope/);
    assert.equal(await project.must(allocate('120M')), 'status 0\n');
    const sandbox = await project.session('--memory 100M --pids 20');
    assert.equal(await sandbox.ask(`${allocate('20M')}; ${allocate('120M')}`), 'status 0\nstatus 137\n');
    // A reload makes systemd write its own values again.
    await project.must('systemctl --user daemon-reload');
    assert.equal(await project.must(`sbx exec -- bash -c '${allocate('120M')}'`), 'status 137\n');
    assert.match(await sandbox.ask(FORK), /^1\d\n$/);
    assert.match((await sandbox.end()).stderr, /2 processes were killed for lack of memory.*--memory 100M/);
    await project.must(NO_GROUP_LEFT);
  });

  it("the limits of the caller's scope still hold", async () => {
    const project = await newProject(guest());
    const properties = '-p MemoryMax=300M -p MemorySwapMax=0 -p CPUQuota=150% -p TasksMax=90';
    const sandbox = await project.session('--pids 200', `systemd-run --user --scope ${properties}`);
    assert.equal(await sandbox.ask(`${allocate('20M')}; ${allocate('400M')}`), 'status 0\nstatus 137\n');
    assert.match(
      await project.must(limitsOn('pids.max cpu.max')),
      /^pids.max:200\npids.max:90\ncpu.max:150000 100000\n/,
    );
    await sandbox.end();
    await project.must(NO_GROUP_LEFT);
  });

  it('so do those of a login session, or sbx does not start', async (t) => {
    const project = await newProject(guest());
    const limitSession = (properties) =>
      project.must(`sudo systemctl set-property --runtime "$(basename ${OWN_GROUP})" ${properties}`);
    t.after(() => limitSession('CPUQuota= MemoryHigh=infinity IOReadIOPSMax='));
    await limitSession('CPUQuota=150% MemoryHigh=1G');
    const sandbox = await project.session('--pids 200');
    assert.match(
      await project.must(limitsOn('pids.max cpu.max memory.high')),
      /^pids.max:200\ncpu.max:150000 100000\nmemory.high:1073741824\n/,
    );
    await sandbox.end();

    // systemd does not let a user's manager limit disks.
    await limitSession('IOReadIOPSMax="/dev/vda 100000"');
    const { status, stdout, stderr } = await project.run('sbx run --pids 200 -- echo ran');
    assert.deepEqual([status, stdout], [125, ''], stderr);
    assert.match(stderr, /out of a limit that you are under \(io\.max is .*riops=100000/);
    await project.must(NO_GROUP_LEFT);
  });
}
