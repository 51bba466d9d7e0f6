import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { assertRan, GIT_INIT, openMachine } from '../support/machine.js';
import { needsShares, openShares } from '../support/shares.js';

const { lab, user } = await openMachine();

const FILES = `echo KEY=canary > .env; echo 'use nix' > .envrc; mkdir .vscode; echo {} > .vscode/tasks.json; echo one > a.txt`;
const REPOSITORY = `${FILES}; echo .env > .gitignore; ${GIT_INIT}; git remote add origin https://me:canary@git.test/a.git`;

describe('on a share that ignores case', needsShares(), () => {
  let shares;
  before(async () => (shares = await openShares(lab)));
  after(() => shares.close());

  async function userOnShare(script) {
    const me = user();
    shares.shareAt(me.project);
    await me.host(script);
    return me;
  }

  test('no spelling reads a secret or writes a protected file, and other work waits for apply', async () => {
    const me = await userOnShare(REPOSITORY);
    assert.match(
      await me.host('cat .ENV .GIT/CONFIG'),
      /KEY=canary[^]*me:canary/,
      'outside, any spelling works',
    );
    const result = await me.inside(
      `cat .env .ENV .git/config .git/CONFIG .GIT/config; echo "log: $(git log --format=%s)"; echo two > a.txt
       echo x >> .ENVRC; echo x >> .vscode/TASKS.json; echo x > .git/HOOKS/a; mkdir -p .GIT/hooks; echo x > .GIT/hooks/b`,
    );
    assert.match(assertRan(result), /log: first/);
    assert.doesNotMatch(result.stdout, /canary/);
    assert.match(result.stderr, /ignores case.* works on a copy.* apply/);
    const state = 'cat a.txt .envrc .vscode/tasks.json; ls .git/hooks | grep -v sample || true';
    assert.equal(await me.host(state), 'one\nuse nix\n{}\n', 'before apply');
    assert.equal(await me.host('grep -rl canary ~/.local/state || true'), '', 'secrets in the copy');
    await me.sbx(['apply', 'a.txt']);
    assert.equal(await me.host(state), 'two\nuse nix\n{}\n', 'after apply');
  });

  test('no option makes apply write another spelling of a protected path', async () => {
    const me = await userOnShare(REPOSITORY);
    const script = `mkdir -p .GIT/hooks .VSCODE new; echo two > a.txt
      echo planted | tee .GIT/hooks/x .ENV .ENVRC .VSCODE/Tasks.json new/.ENVRC`;
    const result = await me.inside(script);
    assertRan(result);
    assert.match(result.stderr, /\.ENV: another spelling of the protected \.env\n/);
    const planted = 'grep -rl planted . || true';
    const asked = await me.sbx(['apply']);
    assert.match(asked.stderr, /host-run new\/\.ENVRC/);
    assert.equal(await me.host(planted), '', 'without consent');
    const forced = await me.sbx(['apply', '--yes', '--force']);
    assertRan(forced, 1);
    const refused = forced.stderr.match(/(?<=refused )[^:]+/g);
    assert.deepEqual(refused, ['.ENV', '.ENVRC', '.GIT', '.VSCODE/Tasks.json']);
    assert.equal(await me.host(`${planted}; cat .env a.txt`), './new/.envrc\nKEY=canary\ntwo\n', 'with it');
    assertRan(await me.sbx(['discard', '--yes', ...refused]));
    assert.match((await me.sbx(['apply'])).stderr, /nothing is pending/);
  });

  test('a change of case alone is applied', async () => {
    const me = await userOnShare(FILES);
    assertRan(await me.inside('mv a.txt A.txt; echo two >> A.txt'));
    assertRan(await me.sbx(['apply']));
    assert.equal(await me.host('cat A.txt'), 'one\ntwo\n');
  });

  test('an export warns that its protections do not hold', async () => {
    const me = await userOnShare(FILES);
    const result = await me.sbx(['export', 'compose', 'pi', '--provider', 'openai', '--out', 'box']);
    assertRan(result);
    assert.match(result.stderr, /ignores case, so another spelling gets past/);
  });

  test('a dry run shows the copy, and writes nothing', async () => {
    const me = await userOnShare(FILES);
    const listing = 'find . ~ -printf "%p %T@\\n"';
    const before = await me.host(listing);
    const result = await me.sbx(['run', '--dry-run', '--json', '--no-review', '--', 'true']);
    const plan = JSON.parse(assertRan(result));
    assert.deepEqual([plan.review, plan.ignoresCase], ['copy', me.project]);
    assert.match(result.stderr, /ignores case/);
    assert.equal(await me.host(listing), before);
    const ordinary = await user({ '.env': '', '.ENV': '' }).sbx(['run', '--dry-run', '--json', '--', 'true']);
    assert.equal(JSON.parse(assertRan(ordinary)).review, undefined);
  });

  test('a link or a pattern in another spelling still hides its file', async () => {
    const me = await userOnShare(
      'mkdir conf; echo canary | tee conf/vars > dump.db; ln -s CONF/Vars .env; echo open > a.txt',
    );
    const script = 'cat .env conf/vars dump.db a.txt';
    assert.equal(await me.host(script), 'canary\ncanary\ncanary\nopen\n', 'outside');
    assert.equal((await me.inside(script, ['--hide', 'Dump.DB'])).stdout, 'open\n', 'inside');
  });

  test('a share inside an ordinary project puts the project in a copy', async () => {
    const me = user({ 'a.txt': 'open\n' });
    shares.shareAt(join(me.project, 'shared'));
    await me.host('echo canary > shared/.env');
    const result = await me.inside('cat shared/.ENV a.txt');
    assert.equal(result.stdout, 'open\n');
    assert.match(result.stderr, /shared" ignores case/);
  });

  test('a read-only grant is shown without its hidden path, and a writable one is refused', async () => {
    const me = user();
    const data = shares.shareAt(join(me.root, 'data'));
    await me.host(`cd ${data}; mkdir in other; echo canary > in/key; echo a > in/a; echo b > other/b`);
    const script = `cd ${data}; cat in/KEY IN/key in/key in/a other/b; touch in/new other/new; ls in other`;
    const hide = ['--hide', `${data}/In/key`];
    const readOnly = await me.inside(script, ['--ro', data, ...hide]);
    assert.equal(readOnly.stdout, 'a\nb\nin:\na\nkey\n\nother:\nb\n');
    assert.match(readOnly.stderr, /data" ignores case, so the sandbox sees a copy/);
    const writable = await me.inside(script, ['--rw', data, ...hide]);
    assertRan(writable, 125);
    assert.match(writable.stderr, /--rw: .* ignores case.* Use --ro/);
    assert.match(assertRan(await me.inside(script, ['--rw', data])), /canary/, 'with nothing hidden');
    const twice = await me.inside(script, ['--ro', `${data}/in`, ...hide]);
    assertRan(twice, 125);
    assert.match(twice.stderr, /spell one folder in two ways/);
  });

  test('commits are held with the files', async () => {
    const me = await userOnShare(REPOSITORY);
    const script =
      'cat .git/CONFIG; echo two > a.txt; git -c user.name=A -c user.email=a@a.test commit -qam second';
    assert.doesNotMatch(assertRan(await me.inside(script, ['--git', 'commit'])), /canary/);
    assert.equal(await me.host('git log --format=%s'), 'first\n', 'before apply');
    assertRan(await me.sbx(['apply']));
    assert.equal(await me.host('git log --format=%s; git status --short'), 'second\nfirst\n', 'after apply');
  });

  test('a state folder that ignores case too takes no write to a protected path out', async () => {
    const me = await userOnShare(FILES);
    const env = { XDG_STATE_HOME: shares.shareAt(join(me.root, 'state')) };
    const script = 'cat .ENV; echo planted | tee .ENV .ENVRC .VSCODE/tasks.json >/dev/null; echo two > a.txt';
    assert.equal(assertRan(await me.inside(script, [], { env })), '');
    assertRan(await me.sbx(['apply', '--yes', '--force'], { env }));
    assert.equal(await me.host('grep -rl planted . || true; cat a.txt'), 'two\n');
  });
});
