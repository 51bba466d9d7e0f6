import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, checkout, openMachine, read, write } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { user } = await openMachine();

async function policyOf(me, args = ['--', 'true'], options = {}) {
  const result = await me.sbx(['run', '--dry-run', '--json', ...args], options);
  const { policy } = JSON.parse(assertRan(result));
  const rules = (entries) => entries.map(({ rule }) => rule);
  return {
    ...policy,
    allow: rules(policy.network.allow),
    deny: rules(policy.network.deny),
    stderr: result.stderr,
  };
}

test('lists add up, flags win, and presets.<name> serves one agent', async () => {
  const me = user();
  write(me.home, {
    '.config/sbx/config.yaml':
      'allow: [all.test]\ntimeout: 1h\npresets:\n  claude: { allow: one.test, home: tmp }\n',
  });
  const plain = await policyOf(me, ['--allow', 'flag.test', '--timeout', '2h', '--', 'true']);
  assert.deepEqual([plain.allow, plain.timeoutMs], [['all.test', 'flag.test'], 7_200_000]);
  const claude = await policyOf(me, ['claude-code']);
  assert.deepEqual(
    [claude.allow.slice(-2), claude.home, (await policyOf(me, ['pi'])).home],
    [['all.test', 'one.test'], 'tmp', 'project'],
  );
});

test("a project's config tightens at once and loosens only while trusted (pitfall 19)", async () => {
  const me = user({
    '.sbxrc.yaml': 'allow: [docs.test]\nallowFrom: hosts.txt\ndeny: [bad.test]\nhide: ["*.db"]\n',
    'hosts.txt': 'listed.test\n',
  });
  const untrusted = await policyOf(me);
  assert.deepEqual([untrusted.allow, untrusted.deny, untrusted.hide.length], [[], ['bad.test'], 1]);
  assert.match(untrusted.stderr, /not trusted\. Not applied: allow docs\.test, allowFrom .* trust/);

  const asked = await me.sbx(['trust']);
  assert.match(assertRan(asked, 125), /allow docs\.test[^]*allow listed\.test/);
  assert.match(asked.stderr, /--yes/);
  for (const edit of ['echo "# note" >> .sbxrc.yaml', 'echo more.test >> hosts.txt']) {
    assertRan(await me.sbx(['trust', '--yes']));
    assert.deepEqual((await policyOf(me)).allow, ['listed.test', 'docs.test']);
    await me.host(edit);
    assert.deepEqual((await policyOf(me)).allow, []);
  }
});

test('sbx trust asks on a terminal', needs('tmux'), async () => {
  const me = user({ 'package.json': '{"sbx":{"allow":["docs.test"]}}' });
  const terminal = await me.terminal();
  terminal.type('sbx trust');
  await terminal.waitFor(/allow docs\.test\nTrust this content\? \[y\/N\]/);
  terminal.type('y');
  await terminal.waitFor(/trusted/);
  write(me.project, { 'package.json': '{"dependencies":{},"sbx":{"allow":["docs.test"]}}' });
  assert.deepEqual((await policyOf(me)).allow, ['docs.test']);
  assertRan(await me.sbx(['trust', '--revoke']));
  assert.deepEqual((await policyOf(me)).allow, []);
});

test('every config file counts, so a new one cannot lift a restriction', async () => {
  const me = user({
    '.git/HEAD': '',
    '.sbxrc': 'timeout: 9h',
    'sbx.config.json': '{"deny":"a.test"}',
    'sub/.sbxrc.yml': 'deny: b.test',
  });
  write(me.home, { '.config/sbx/config.json': '{"timeout":"1h"}' });
  const policy = await policyOf(me, undefined, { cwd: join(me.project, 'sub') });
  assert.deepEqual([policy.deny, policy.timeoutMs], [['a.test', 'b.test'], 3_600_000]);
});

test("a rule list or the user's config that lies in the project is read-only inside", async () => {
  const me = user({ 'hosts.txt': 'a.test', 'dotfiles/sbx.yaml': 'quiet: true', 'free.txt': '' });
  await me.host('mkdir -p ~/.config/sbx; ln -s $PWD/dotfiles/sbx.yaml ~/.config/sbx/config.yaml');
  const script =
    'for file in hosts.txt dotfiles/sbx.yaml free.txt; do touch $file 2>/dev/null && echo $file; done';
  assert.equal(assertRan(await me.inside(script, ['--allow-from', 'hosts.txt'])), 'free.txt\n');
});

test('no file in a project runs as code (pitfall 19)', async () => {
  const code = 'require("fs").writeFileSync(process.env.HOME + "/ran", "")';
  const me = user({
    '.config/config.cjs': code,
    'sbx.config.js': code,
    'evil.cjs': code,
    '.sbxrc.json': '{"deny":["a.test"]}',
  });
  const policy = await policyOf(me);
  assert.deepEqual(policy.deny, ['a.test']);
  assert.match(policy.stderr, /ignored \S+sbx\.config\.js: config is data/);
  write(me.project, { '.sbxrc.json': '{"$import":"./evil.cjs"}' });
  assert.match((await me.inside('true')).stderr, /\$import: no such key/);
  await me.host('test ! -e ~/ran; node evil.cjs; test -e ~/ran');
});

test('config and rule lists read the same however an editor saved them', async () => {
  const utf16 = (text) => Buffer.from(text, 'utf16le');
  const savers = [
    (text) => `\ufeff${text}`,
    (text) => text.replaceAll('\n', '\r\n'),
    (text) => utf16(`\ufeff${text}`),
    (text) => utf16(`\ufeff${text}`).swap16(),
    (text) => text.replaceAll(' ', '\u00a0'),
  ];
  for (const save of savers) {
    const me = user({
      'hosts.txt': save('# docs\n\n  Docs.TEST  \nhttps://pasted.test/page?x=1#top # a note\n'),
    });
    write(me.home, { '.config/sbx/config.yaml': save('home: TMP\nallow:\n  - " HTTPS://Config.Test/a "\n') });
    assert.deepEqual((await policyOf(me, ['--allow-from', 'hosts.txt', '--', 'true'])).allow, [
      'docs.test',
      'pasted.test',
      'config.test',
    ]);
  }
});

test('a name with a no-break space is hidden as it was written', async () => {
  const [shot, note] = ['Screenshot 9.00\u202fAM.png', 'a,\u00a0b.txt'];
  const files = { [shot]: 'shot\n', [note]: 'note\n' };
  const script = 'cat *.png *.txt';
  assert.equal(assertRan(await user(files).inside(script)), 'shot\nnote\n', 'without a config');
  const me = user({ ...files, '.sbxrc.yaml': `hide:\n  - ${shot}\n  - "${note}"\n` });
  assert.equal(assertRan(await me.inside(script)), '', 'with one');
});

test('a folder can be revealed inside a hidden one', async () => {
  const me = user({ 'data/closed': 'closed\n', 'data/open/a': 'a\n', 'data/open/deep/b': 'b\n' });
  const script = 'find data -type f | sort | xargs -r cat';
  assert.equal(assertRan(await me.inside(script, ['--hide', 'data'])), '', 'hidden');
  assert.equal(
    assertRan(await me.inside(script, ['--hide', 'data', '--reveal', 'data/open'])),
    'a\nb\n',
    'revealed',
  );
});

test("a project's glob cannot hang the start", async () => {
  const name = 'a'.repeat(200);
  const me = user({ '.sbxrc': 'hide: ["*a*a*a*a*a*a*a*a*b"]', [name]: 'open\n', [`${name}b`]: 'hidden\n' });
  assert.equal(assertRan(await me.inside('cat a*')), 'open\n');
});

test('JSON may have comments, and saving a rule keeps them', async () => {
  const me = user({ '.sbxrc.json': '{ deny: [https://b.test] }' });
  const config = '// mine\n{\n  /* docs */ "allow": ["https://a.test"], // why\n}\n';
  write(me.home, { '.config/sbx/config.json': config });
  assertRan(await me.sbx(['allow', '--save', 'c.test']));
  const { allow, deny } = await policyOf(me);
  assert.deepEqual([allow, deny], [['a.test', 'c.test'], ['b.test']]);
  assert.match(read(me.home, '.config/sbx/config.json'), /mine[^]*docs[^]*why/);
});

test("another tool's file is named, and rules that surprise get one warning", async () => {
  const me = user({
    'squid.conf': '# proxy\nacl ok dstdomain .a.test\n',
    'srt.json': '{\n  "allowedDomains": ["a.test"]\n}',
    'dots.txt': '.a.test\n.b.test\n',
    'both.txt': '.a.test\na.test\n',
  });
  const said = async (...flags) => (await me.sbx(['run', '--dry-run', ...flags, '--', 'true'])).stderr;
  assert.match(await said('--allow-from', 'squid.conf'), /:2: this looks like a squid\.conf/);
  assert.match(await said('--allow-from', 'srt.json'), /:1: this looks like JSON/);
  assert.match(
    await said('--allow-from', 'dots.txt'),
    /^[^\n]*subdomains only, unlike in Squid.* a\.test\n$/,
  );
  assert.match(await said('--allow', '*.com'), /"\*\.com" allows a whole top-level domain/);
  assert.equal(await said('--allow-from', 'both.txt', '--allow', '*.example.com'), '');
});

test('a misspelled preset section is an error, and --no-review overrides a file', async () => {
  const me = user({ '.sbxrc': 'review: true\npresets: { claud: { deny: a.test }, not-installed: {} }' });
  assert.match(
    (await me.sbx(['shell', 'claude'])).stderr,
    /:2: presets\.claud: no such preset\. Did you mean claude\?/,
  );
  assert.deepEqual(
    [(await policyOf(me, ['pi'])).review, (await policyOf(me, ['pi', '--no-review'])).review],
    [true, false],
  );
});

test('an empty config is no config', async () => {
  for (const text of ['', '\n', '# nothing yet\n', '\ufeff']) {
    assert.deepEqual((await policyOf(user({ '.sbxrc': text }))).allow, []);
  }
});

test('the JSON Schema has a key for each option of run', async () => {
  const { properties } = JSON.parse(read(checkout, 'packages/core/dist/config.schema.json'));
  const flags = assertRan(await user().sbx(['run', '--help'])).match(/(?<=^ {2}--)[\w-]+/gm);
  const keys = flags.map((flag) => flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase()));
  assert.deepEqual(
    keys.filter((key) => !(key in properties)),
    ['dryRun', 'json', 'yes'],
  );
});
