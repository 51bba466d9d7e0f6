import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { assertRan, openMachine, read, write } from '../support/machine.js';

const { user } = await openMachine();
const TOKEN = 'ghp_canary0123456789abcdef';

/** A user whose own preset copies `~/.acme` in, and has `files`. */
function acmeUser(homeFiles, files = {}) {
  const me = user();
  const copyIn = { '.acme/{config.toml,config.yaml,settings.json}': 'settings', '.acme/skills': 'skills' };
  const preset = {
    schemaVersion: 1,
    testedWith: '1.0.0',
    name: 'acme',
    title: 'Acme',
    command: 'true',
    providers: ['openai'],
    copyIn,
    files,
  };
  write(me.home, { ...homeFiles, '.config/sbx/presets/acme.json': JSON.stringify(preset) });
  const shell = async (script, flags = []) => {
    const result = await me.sbx(['shell', 'acme', ...flags, '--', '-c', script]);
    assertRan(result);
    return result;
  };
  const storage = () => {
    const homes = join(me.home, '.local/state/sbx/homes/acme');
    return join(homes, readdirSync(homes)[0]);
  };
  return { me, shell, storage };
}

const plain = (data) => JSON.parse(JSON.stringify(data));

test('TOML and YAML settings lose their credentials alone, and sbx names them once', async () => {
  const { shell } = acmeUser({
    '.acme/config.toml': `env_key = "MY_NAME"\nbase_url = "https://a.example"\n[mcp.a]\nenv = { GITHUB_TOKEN = "${TOKEN}" }\nargs = ["--api-key", "canary", "--port", "1"]\n`,
    '.acme/config.yaml': `api-key:\n  - gemini=AIzacanary0123456789abcdef\nauto-commits: no\n`,
    '.acme/settings.json': `{\n// "apiKey": "canary",\n"theme": "dark"}`,
  });
  const first = await shell('cat ~/.acme/config.toml');
  assert.deepEqual(plain(parseToml(first.stdout)), {
    env_key: 'MY_NAME',
    base_url: 'https://a.example',
    mcp: { a: { env: {}, args: ['--api-key', 'removed-by-sbx', '--port', '1'] } },
  });
  assert.match(first.stderr, /config\.toml .*: mcp\.a\.env\.GITHUB_TOKEN, mcp\.a\.args\[1\]\./);
  assert.match(first.stderr, /config\.yaml .*: api-key\[0\]\./);
  assert.doesNotMatch(first.stderr, /canary/);

  const second = await shell('cat ~/.acme/config.yaml; grep -rl canary ~; true', ['--home', 'tmp']);
  assert.equal(second.stdout, 'api-key:\n  - gemini=removed-by-sbx\nauto-commits: no\n');
  assert.doesNotMatch(second.stderr, /config\./);
});

test('skills, and settings with no credential, arrive byte for byte', async () => {
  const { me, shell } = acmeUser({
    '.acme/config.toml': '\ufeff# mine\r\nratio   = 1.0\r\n',
    '.acme/skills/s/table.json': '{"sortKey":"name","headers":["a"],"password":"example"}',
    '.acme/skills/s/broken.json': '{"a": {{template}}',
    '.acme/skills/s/schema.yaml': 'primary_key: id\r\n',
    '.acme/skills/s/large.bin': Buffer.alloc(9_000_000, 0xfe),
  });
  const sums = 'cd ~/.acme; sha256sum config.toml skills/s/*';
  assert.equal((await shell(sums)).stdout, await me.host(sums));
});

test('a malformed file is named with its line until it is fixed, and the last good copy stays', async () => {
  const { me, shell } = acmeUser({ '.acme/settings.json': '{"theme": "dark"}' });
  await shell('true');
  write(me.home, { '.acme/settings.json': '{\n"theme": "light"\n"token": "canary"}' });
  for (const run of ['first', 'second']) {
    const { stdout, stderr } = await shell('cat ~/.acme/settings.json');
    assert.equal(stdout, '{"theme": "dark"}', run);
    assert.match(stderr, /~\/\.acme\/settings\.json is not copied in.*line 3 is not valid JSON/, run);
  }
});

test("a preset's maps merge into TOML and YAML, beside the user's and the agent's settings", async () => {
  const { me, shell } = acmeUser(
    { '.acme/config.toml': 'old = 1.0\n[table]\nmine = 1\n', '.acme/config.yaml': 'update: true\nmine: 1\n' },
    { '.acme/config.toml': { update: false }, '.acme/config.yaml': { update: false } },
  );
  const yaml = await shell(`cd ~/.acme; cat config.yaml; printf '[agent]\\nown = 2.0\\n' >> config.toml`);
  assert.deepEqual(parseYaml(yaml.stdout), { update: false, mine: 1 });
  write(me.home, { '.acme/config.toml': '[table]\nmine = 3\n' });
  const { stdout } = await shell('cat ~/.acme/config.toml');
  assert.deepEqual(plain(parseToml(stdout)), { update: false, table: { mine: 3 }, agent: { own: 2 } });
  assert.match(stdout, /own = 2\.0/);
});

test("a preset's text for TOML or YAML is merged too, and applies when the user's file is malformed", async () => {
  const { me, shell } = acmeUser(
    { '.acme/config.toml': '[table]\nmine = 1\n', '.acme/config.yaml': 'mine: [1\n' },
    { '.acme/config.toml': 'update = false\n', '.acme/config.yaml': 'update: false\n' },
  );
  const toml = await shell('cat ~/.acme/config.toml');
  assert.deepEqual(plain(parseToml(toml.stdout)), { update: false, table: { mine: 1 } });
  const broken = await shell('cat ~/.acme/config.yaml');
  assert.deepEqual(parseYaml(broken.stdout), { update: false });
  assert.match(broken.stderr, /config\.yaml is not copied in.*not valid YAML/);
  write(me.home, { '.acme/config.yaml': 'update: true\nmine: 1\n' });
  assert.deepEqual(parseYaml((await shell('cat ~/.acme/config.yaml')).stdout), { update: false, mine: 1 });
});

test("the agent's own settings survive when they are large, too large or malformed", async () => {
  const { shell, storage } = acmeUser({}, { 'state.json': { onboarded: true } });
  await shell('true');
  const home = join(storage(), 'home');
  const history = 'x'.repeat(9_000_000);
  write(home, { 'state.json': JSON.stringify({ history }) });
  await shell('true');
  const merged = JSON.parse(read(home, 'state.json'));
  assert.deepEqual([merged.history?.length, merged.onboarded], [history.length, true]);

  await shell('truncate -s 65M ~/state.json');
  assert.match((await shell('true')).stderr, /state\.json is left as it is.*over the limit of 64 MiB/);
  assert.equal(statSync(join(home, 'state.json')).size, 65 * 1024 * 1024);

  write(home, { 'state.json': '{\n"half' });
  const { stdout, stderr } = await shell('cat ~/state.json');
  assert.equal(stdout, '{\n"half');
  assert.match(stderr, /state\.json is left as it is.*line 2/);
});

test("a home made by sbx 0.1.0 loses the token that was copied in, and keeps the agent's changes", async () => {
  const config = `model = "m"\nenv = { A = "${TOKEN}" }\n`;
  const { me, shell, storage } = acmeUser({ '.acme/config.toml': config });
  await shell('true');
  const { size, mtimeMs, ino } = statSync(join(me.home, '.acme/config.toml'));
  const copied = { '.acme/config.toml': { stamp: `${size}:${mtimeMs}:${ino}` } };
  write(storage(), {
    'home.json': JSON.stringify({ version: 1, lastUsed: '2026-01-01T00:00:00.000Z', copied, written: {} }),
    'home/.acme/config.toml': `${config}[agent]\nown = 1\n`,
  });
  const { stdout } = await shell('cat ~/.acme/config.toml');
  assert.deepEqual(plain(parseToml(stdout)), { model: 'm', env: {}, agent: { own: 1 } });
});
