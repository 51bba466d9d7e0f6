import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, GIT_INIT, openMachine, read, snapshot, write } from '../support/machine.js';
import { needs, toolBin } from '../support/tools.js';

const { user } = await openMachine();

/** For each cache, a file of a package, and one beside it that must stay out. */
const LAYOUTS = {
  npm: ['.npm/_cacache/item', '.npm/_logs/debug.log'],
  pnpm: ['.local/share/pnpm/store/v10/item', '.config/pnpm/auth.ini'],
  yarn: ['.yarn/berry/cache/item', '.yarn/berry/telemetry.json'],
  pip: ['.cache/pip/http-v2/item', '.pypirc'],
  uv: ['.cache/uv/archive-v0/item', '.local/share/uv/credentials/credentials.toml'],
  cargo: ['.cargo/registry/item', '.cargo/credentials'],
  go: ['go/pkg/mod/item', 'go/src/other/.netrc'],
  maven: ['.m2/repository/item', '.m2/settings-security.xml'],
  gradle: ['.gradle/caches/modules-2/item', '.gradle/gradle.properties'],
  playwright: ['.cache/ms-playwright/chromium-1200/item', '.cache/ms-playwright/mcp-chrome-123/Cookies'],
  'pre-commit': ['.cache/pre-commit/repoab12/item', '.cache/pre-commit/patch1-2'],
};
const items = Object.values(LAYOUTS).map(([item]) => item);
const allCaches = Object.keys(LAYOUTS).flatMap((name) => ['--cache', name]);

const WAYS = {
  'under an overlay': [{}, {}],
  'where bubblewrap has no overlay': [needs('bwrap-0.8'), { SBX_BWRAP: join(toolBin('bwrap-0.8'), 'bwrap') }],
};

for (const [way, [options, env]] of Object.entries(WAYS)) {
  test(`every cache can be used and is never changed, ${way}`, options, async () => {
    const me = user({}, env);
    for (const [name, [item, beside]] of Object.entries(LAYOUTS)) {
      write(me.home, { [item]: `${name}\n`, [beside]: 'token = "canary"' });
    }
    const folders = ['.npm', '.cache', '.cargo', '.m2', '.gradle', '.yarn', 'go', '.local/share/pnpm'];
    const describeCaches = () => folders.map((folder) => snapshot(join(me.home, folder)));
    const before = describeCaches();
    assert.equal(assertRan(await me.inside(`cd; cat ${items.join(' ')} 2>/dev/null; true`)), '');
    const script = `cd; cat ${items.join(' ')}; grep -rl canary ~
      for item in ${items.join(' ')}; do echo changed > $item && echo new > $item.new || exit; done`;
    const result = await me.inside(script, allCaches);
    assert.equal(assertRan(result), `${Object.keys(LAYOUTS).join('\n')}\n`);
    assert.equal(result.stderr.includes('no overlay here'), 'SBX_BWRAP' in env);
    assert.doesNotMatch(result.stderr, /written outside/);
    assert.deepEqual(describeCaches(), before);
  });
}

test(
  'a kept copy gets what the user fetched since, and follows no link in it',
  needs('bwrap-0.8'),
  async () => {
    const me = user({}, WAYS['where bubblewrap has no overlay'][1]);
    write(me.home, { '.m2/repository/a/one': 'one\n', 'victim/one': 'mine\n' });
    const flags = ['--cache', 'maven', '--home', 'project'];
    assertRan(await me.inside('cd ~/.m2/repository; rm -r a; ln -s ~/victim a; echo own > own', flags));
    write(me.home, { '.m2/repository/a/two': 'two\n' });
    assert.equal(assertRan(await me.inside('cd ~/.m2/repository; cat a/* own', flags)), 'one\ntwo\nown\n');
    assert.equal(await me.host('cat ~/victim/*'), 'mine\n');
  },
);

test('npm installs offline from a cache that the user has moved', async () => {
  const me = user({ 'package.json': '{}' });
  write(me.home, {
    '.npmrc': 'cache=~/elsewhere\n',
    'package/package.json': '{"name":"tool","version":"1.0.0"}',
  });
  await me.host(
    'cd; tar czf tool.tgz package; cd project; npm install --offline ../tool.tgz; rm -r node_modules ~/tool.tgz',
  );
  const lock = read(me.project, 'package-lock.json').replaceAll(
    'file:../tool.tgz',
    'https://npm.test/tool.tgz',
  );
  write(me.project, {
    'package-lock.json': lock,
    'package.json': '{"dependencies":{"tool":"https://npm.test/tool.tgz"}}',
  });
  const script = 'npm ci --offline >&2 && ls node_modules';
  assert.match((await me.inside(script)).stderr, /If it lacked packages that you have fetched: --cache npm/);
  assert.equal(assertRan(await me.inside(script, ['--cache', 'npm'])), await me.host(script));
});

test('a cache and revealed variables work beside a review and commits, and are not among the changes', async () => {
  const me = user({ '.env': 'VITE_A=1\nB=canary\n', '.gitignore': '.env\n' });
  write(me.home, { '.m2/repository/item': 'item\n' });
  await me.host(GIT_INIT);
  const flags = ['--cache', 'maven', '--reveal-var', 'VITE_*', '--review', '--git', 'commit'];
  const result = await me.inside('cat .env ~/.m2/repository/item; touch new ~/.m2/repository/new', flags);
  assert.equal(assertRan(result), 'VITE_A=1\nitem\n');
  assert.deepEqual(assertRan(await me.sbx(['diff'])).match(/^diff --git .*/gm), ['diff --git a/new b/new']);
});

test('a cache that is missing, too broad or partly hidden is named', async () => {
  const me = user();
  write(me.home, { '.m2/repository/private/item': '' });
  const stderrOf = async (flags, env) => (await me.inside('true', flags, { env })).stderr;
  assert.match(
    await stderrOf(['--cache', 'go']),
    /--cache go shows nothing: there is no cache in .*go\/pkg\/mod/,
  );
  assert.match(await stderrOf(['--cache', 'uv'], { UV_CACHE_DIR: me.home }), /--cache uv: .* is your home/);
  assert.match(
    await stderrOf(['--cache', 'maven', '--hide', '~/.m2/repository/private']),
    /which is to be hidden/,
  );
});
