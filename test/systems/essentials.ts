// What must hold on every system.
import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { assertRan } from '../support/machine.js';
import { newProject, until } from './project.js';

const PAGE = 'hello from the server\n';
const CURL = 'curl --silent --show-error --fail --max-time 120';

/** `guest` gives the booted guest. `label` is the AppArmor label that a command inside must have, if any. */
export function essentials(guest, { label } = {}) {
  it('doctor finds that the sandbox and capture work', async () => {
    const report = await guest().must('sbx doctor');
    assert.match(report, /^ok +sandbox/m);
    assert.match(report, /^ok +capture/m);
  });

  describe('in one sandbox', () => {
    let project, sandbox;
    before(async () => {
      project = await newProject(guest());
      await project.must(`cp /opt/guest/system-calls.pl .
        mkdir -p ~/shared; echo granted >~/shared/file; echo served >~/shared/index.html
        busybox httpd -p 127.0.0.1:8080 -h ~/shared`);
      sandbox = await project.session('--allow a.test:80 --publish 5173 --host-port 8080 --git commit');
    });
    after(async () => {
      await sandbox?.end();
      await guest().must("pkill -xf 'busybox httpd -p 127.0.0.1:8080.*'");
    });

    it("the project is writable, and its secret, the home and the host's processes are hidden", async () => {
      const look = 'cat notes .env ~/.ssh/key 2>/dev/null; pgrep -cf "guest/job[s]" | tr -s 1-9 +';
      assert.match(await project.must(look), /^one\nSECRET=1\nprivate\n\+/);
      assert.equal(await sandbox.ask(look), 'one\n0\n');
      await sandbox.ask('echo inside >made');
      assert.equal(await project.must('cat made; stat -c %U made'), 'inside\ndev\n');
    });

    it('the command has no capabilities, and the system call filter holds', async () => {
      assert.match(
        await sandbox.ask('cat /proc/self/status'),
        /CapBnd:\t0+\n[^]*NoNewPrivs:\t1\nSeccomp:\t2/,
      );
      if (label) assert.equal(await sandbox.ask('cat /proc/self/attr/current'), `${label}\n`);
      assert.equal(
        await project.must('perl system-calls.pl | xargs'),
        'TCGETS ENOTTY TIOCSTI ENOTTY socket ok keyctl ENOTSUP io_uring EFAULT clone3 EINVAL userns ok\n',
      );
      assert.equal(
        await sandbox.ask('perl system-calls.pl | xargs'),
        'TCGETS ENOTTY TIOCSTI EPERM socket ok keyctl ENOSYS io_uring ENOSYS clone3 ENOSYS userns EPERM\n',
      );
    });

    it('an allowed host answers by proxy and by capture, and no other does', async () => {
      for (const curl of [CURL, `${CURL} --noproxy '*'`]) {
        assert.equal(await sandbox.ask(`${curl} a.test`), PAGE);
        for (const other of ['b.test', '198.51.100.10']) {
          assert.equal(await project.must(`${curl} ${other}`), PAGE);
          assert.match(await sandbox.ask(`${curl} ${other}`), /^curl: \((22|6|7)\)/);
        }
      }
    });

    it('ports are forwarded both ways', async () => {
      assert.equal(await sandbox.ask(`${CURL} 127.0.0.1:8080`), 'served\n');
      await sandbox.ask('busybox httpd -p 127.0.0.1:5173');
      assert.equal(await project.must(`${CURL} 127.0.0.1:5173/notes`), 'one\n');
    });

    it('a secret that the host replaces is hidden again', async () => {
      await project.must('echo SECRET=2 >~/new; mv ~/new .env');
      assert.equal(await sandbox.ask(`${until('[ ! -s .env ]')}; cat .env notes`), 'one\n');
      assert.equal(await project.must('cat .env'), 'SECRET=2\n');
    });

    it('sbx allow adds a folder, read-only', async () => {
      assert.match(await sandbox.ask('cat ~/shared/file'), /No such file/);
      await project.must('sbx allow --ro ~/shared');
      assert.match(await sandbox.ask('cat ~/shared/file; touch ~/shared/file'), /^granted\n.*Read-only/);
    });

    it('sbx exec is confined as the first command is', async () => {
      const look = `cat notes .env; ${CURL} a.test; perl system-calls.pl; readlink /proc/self/ns/*;
        grep -E "^(Cap|NoNew|Seccomp:)" /proc/self/status`.replace('\n', '');
      assert.equal(await project.must(`sbx exec -- sh -c '${look}'`), await sandbox.ask(look));
    });

    it('a commit reaches the host, and a hook does not', async () => {
      await sandbox.ask('echo two >notes; git commit -qam second; echo planted >.git/hooks/pre-push');
      const ended = await sandbox.end();
      sandbox = undefined;
      assertRan(ended);
      assert.doesNotMatch(ended.stderr, /capture is off/);
      const seen = await project.must(
        'git log --format=%s; git show HEAD:notes; [ ! -e .git/hooks/pre-push ]',
      );
      assert.equal(seen, 'second\nfirst\ntwo\n');
    });
  });

  it('--review keeps changes on an overlay until they are applied', async () => {
    const project = await newProject(guest());
    const change = 'echo two >notes; rm -r old; mkdir old; echo new >old/other; stat -fc %T .';
    assert.equal(await project.must(`sbx run --review -- sh -ec '${change}'`), 'overlayfs\n');
    assert.equal(await project.must('cat notes old/*'), 'one\ngone\n');
    assert.equal(await project.must('sbx apply --yes >&2; cat notes old/*'), 'two\nnew\n');
  });

  it('--ask lets one host through and refuses another', async () => {
    const project = await newProject(guest());
    const script = `${CURL} b.test >allowed; ${CURL} c.test >refused`;
    const shown = (text) => until(`tmux capture-pane -p | grep -q '${text}' || [ -e status ]`);
    // sbx takes no key that comes before a person could have read the question.
    const answer = (host, key) => `${shown(`allow ${host}`)}; sleep 3; tmux send-keys ${key}`;
    const screen =
      await project.must(`tmux new-session -d -x 120 "sbx run --ask -- sh -c '${script}'; echo \\$? >status; sleep infinity"
      ${answer('b.test', 'C-y')}; ${answer('c.test', 'Enter')}; ${until('[ -s status ]')}; tmux capture-pane -p; tmux kill-server`);
    assert.equal(await project.must('cat status allowed refused'), `22\n${PAGE}`, screen);
  });
}
