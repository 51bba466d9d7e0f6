import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { assertRan, GIT_INIT, openMachine, read } from '../support/machine.ts';
import { needs } from '../support/tools.ts';
import { pendingIn } from './support.ts';

const machine = await openMachine();
const REVIEW = ['--review'];

describe('looking at pending changes', { concurrency: 2 }, () => {
  test('git apply takes the diff, and makes the same files', async () => {
    const numbers = Array.from({ length: 40 }, (_, index) => `${index}\n`).join('');
    const user = machine.user({ numbers, gone: 'bye\n', open: 'no end', tool: 'x\n' });
    const script = `sed -i '3d;20s/$/\\tx/;38a more' numbers; rm gone; echo > open; chmod +x tool; echo hi > new; ln -s new link`;
    assertRan(await user.inside(script, REVIEW));
    assert.match(
      assertRan(await user.sbx(['diff', '--stat'])),
      /changed numbers \| +4 \+\+--\n[^]* 6 files changed/,
    );
    await user.host('git apply', { input: assertRan(await user.sbx(['diff'])) });
    assertRan(await user.sbx(['apply'])); // Any difference would be a conflict.
    assert.equal(await user.host('test -x tool; cat link; sed -n 19p numbers'), 'hi\n19\tx\n');
  });

  test('ignored files fold into a count, by the rules that the user has', async () => {
    const user = machine.user({ '.gitignore': 'dist/\n*.log\n', 'kept.log': '' });
    await user.host(`git init -q; git add -f kept.log; ${GIT_INIT}`);
    const script = `mkdir -p dist node_modules/p; echo 1 | tee dist/a node_modules/p/package.json kept.log x.log sly
      echo sly >> .gitignore`;
    assert.match((await user.inside(script, REVIEW)).stderr, /1 new, 2 changed, 3 ignored files\./);
    assert.deepEqual(await pendingIn(user), ['changed .gitignore', 'changed kept.log', 'new sly']);
    assert.match(assertRan(await user.sbx(['diff'])), /3 ignored files not shown/);
    assert.deepEqual(await pendingIn(user, 'dist'), ['new dist/a']);
    assertRan(await user.sbx(['apply']));
    assert.equal(read(user.project, 'dist/a'), '1\n');
  });

  test('host-run files come first, and land only once they have been listed and agreed to', async () => {
    const user = machine.user({ 'package.json': '{}', 'lib/package.json': '{}' });
    const script = `mkdir -p z/.git node_modules/.bin bare/{objects,refs}; ln -s z .vscode
      touch a z/.envrc z/.git/config node_modules/.bin/node bare/{HEAD,config}
      echo '{"scripts":{"prepare":"x"}}' > package.json; echo '{"name":"x"}' > lib/package.json`;
    assert.match((await user.inside(script, REVIEW)).stderr, /host-run z\/\.envrc: direnv/);
    const rows = JSON.parse(assertRan(await user.sbx(['diff', '--json'])));
    const risky = [
      '.vscode',
      'bare/HEAD',
      'bare/config',
      'bare/objects',
      'bare/refs',
      'node_modules/.bin/node',
    ];
    risky.push('package.json', 'z/.envrc', 'z/.git/config');
    assert.deepEqual(
      rows.map(({ path, hostRun }) => [path, Boolean(hostRun)]),
      [...risky.map((path) => [path, true]), ['a', false], ['lib/package.json', false]],
    );
    const unasked = await user.sbx(['apply']);
    assertRan(unasked, 125);
    assert.match(unasked.stderr, /add --yes/);
    assert.ok(!existsSync(join(user.project, 'z')));
    const agreed = await user.sbx(['apply', '--yes']);
    for (const path of risky) assert.ok(agreed.stderr.includes(`host-run ${path}:`), path);
    assert.ok(existsSync(join(user.project, 'z/.envrc')));
  });

  test('names and content cannot act on the terminal', async () => {
    const user = machine.user();
    const script = `d=$'\\e[2J\\u009b\\u202e\\xff'; mkdir "$d"; printf '\\e]52;c;x\\a\\r\\u009b\\n' > "$d/.envrc"`;
    const results = [await user.inside(script, REVIEW)];
    for (const line of ['diff', 'diff --stat', 'diff --json', 'apply --yes']) {
      results.push(await user.sbx(line.split(' ')));
    }
    for (const { stdout, stderr } of results) {
      assert.match(stdout + stderr, /\.envrc/);
      assert.doesNotMatch(stdout + stderr, /[^\n -~]/);
    }
  });

  test('on a terminal the diff is coloured and paged, and apply asks', needs('tmux'), async () => {
    const user = machine.user();
    assertRan(await user.inside('echo one | tee plain .envrc', REVIEW));
    const terminal = await user.terminal();
    terminal.type(
      "PAGER='cat -v' sbx diff plain; NO_COLOR=1 PAGER='sed s/^/paged/' sbx diff plain; sbx apply",
    );
    const screen = await terminal.waitFor(/host-run files too\? \[y\/N\]/);
    assert.match(screen, /\^\[\[32m\+one[^]*paged\+one/);
    terminal.type('n');
    await terminal.waitFor(/still pending: 1 new/);
    assert.equal(await user.host('ls -A'), 'plain\n');
  });
});
