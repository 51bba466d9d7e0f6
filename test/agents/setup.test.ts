import assert from 'node:assert/strict';
import { existsSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, eventually, openMachine, read, write } from '../support/machine.js';

const { user } = await openMachine();

const PRESET = {
  schemaVersion: 1,
  testedWith: '1.0.0',
  name: 'acme',
  title: 'Acme',
  command: 'true',
  providers: ['openai'],
  copyIn: { '.acme/{settings.json,RULES.md}': 'settings' },
  hostRun: { '.acme/{local.json,skills}': 'Acme runs them' },
  setup: {
    movedBy: { '.acme': '$ACME_HOME' },
    commands: { '.acme/settings.json': ['hook'] },
    servers: { '.acme/state.json': ['servers'] },
    serverLogins: { '.acme/auth.json': ['mcp.*'] },
    plugins: ['.acme/plugins'],
    pluginServers: { '.acme/plugins/*/mcp.json': ['*'] },
    pluginSources: { '.acme/settings.json': ['packages'] },
    imports: ['.acme/RULES.md'],
    parentInstructions: ['RULES.md'],
    conversations: [{ at: '.acme/chats/*', contains: 'in {cwd}.' }],
    projectSettings: ['.acme/local.json', '.acme/skills'],
  },
};

function acmeUser(homeFiles, projectFiles) {
  const me = user(projectFiles);
  write(me.home, { ...homeFiles, '.config/sbx/presets/acme.json': JSON.stringify(PRESET) });
  const shell = async (script, flags = [], options = {}) => {
    const result = await me.sbx(['shell', 'acme', ...flags, '--', '-c', script], options);
    assertRan(result);
    return result;
  };
  return { ...me, shell };
}

test('a moved folder comes in with its scripts, imports and plugins, and no secret does', async () => {
  const me = acmeUser({
    '.acme/RULES.md': 'personal',
    'work/RULES.md': '@more.md @~/.ssh/notes.md @~/data.json\n',
    'work/more.md': 'imported\n',
    'work/settings.json': '{"hook":"sh ~/work/scripts/a.sh; cat ~/my-pin"}',
    'work/scripts/a.sh': 'echo script',
    'work/plugins/p/big': 'plugin\n',
    'work/plugins/p/.env': 'canary',
    '.ssh/notes.md': 'canary',
    'data.json': 'canary',
    'my-pin': 'canary',
  });
  const script =
    'cat ~/.acme/more.md ~/.acme/plugins/p/big; sh ~/work/scripts/a.sh; grep -Rls canary ~; true';
  const { stdout, stderr } = await me.shell(script, [], { env: { ACME_HOME: join(me.home, 'work') } });
  assert.equal(stdout, 'imported\nplugin\nscript\n');
  assert.match(stderr, /notes\.md.* may hold secrets\.\n/);
  assert.match(stderr, /--ro \S+\/my-pin/);
  assert.equal(await me.host('grep -rlxI plugin ~/.local/state || true'), '', 'plugins are not copied');
});

test("scripts that are named through the folder's variable, and plugins by a relative path, come in", async () => {
  const hook = 'sh "$ACME_HOME"/a.sh; sh ${ACME_HOME:-$HOME/.acme}/b.sh';
  const me = acmeUser({
    'work/settings.json': JSON.stringify({ hook, packages: ['../mine'] }),
    'work/a.sh': 'echo a',
    'work/b.sh': 'echo b',
    'mine/plugin': 'relative\n',
    '.acme/settings.json': JSON.stringify({ hook }),
    '.acme/b.sh': 'echo unmoved',
  });
  const options = { env: { ACME_HOME: join(me.home, 'work') } };
  const script = `${hook}; cat "$ACME_HOME"/../mine/plugin`;
  assert.equal((await me.shell(script, [], options)).stdout, await me.host(script, options), 'moved');
  assert.equal((await me.shell(hook, ['--home', 'tmp'])).stdout, 'unmoved\n', 'not moved');
});

test("OAuth logins, what a plugin's servers need, and unsearched folders are named once", async () => {
  const me = acmeUser({
    '.acme/auth.json': '{"mcp":{"tracker":"canary"}}',
    '.acme/plugins/p/mcp.json': JSON.stringify({
      far: { url: 'https://mcp.example.com', headers: { Authorization: 'Bearer ${FAR_TOKEN}' } },
    }),
    '.acme/plugins/p/99/deep/.env': 'canary',
    '.acme/plugins/q/mcp.json': '{"near":{"command":"x","env":{"API_TOKEN":"abcdef0123456789abcdef"}}}',
  });
  await me.host('cd ~/.acme/plugins; mkdir p/{1..98} q/{1..1000}');
  const options = { env: { FAR_TOKEN: 'canary' } };
  const { stdout, stderr } = await me.shell(
    'grep -Rls canary ~; env | grep canary; ls ~/.acme/plugins',
    [],
    options,
  );
  assert.equal(stdout, 'p\nq\n');
  assert.match(stderr, /OAuth login in \S+auth\.json" stays behind/);
  assert.match(stderr, /"far".* --allow mcp\.example\.com/);
  assert.match(stderr, /"far".* --env FAR_TOKEN/);
  assert.match(stderr, /q\/mcp\.json" seems to hold a token/);
  assert.match(stderr, /first 1000 folders of \S+plugins\/q"/);
  assert.doesNotMatch(stderr, /plugins\/p[/"]|canary|abcdef/);
  assert.doesNotMatch((await me.shell('true', [], options)).stderr, /OAuth|far|plugins/);
});

test('servers follow each change of a large file, and their tokens are not stored', async () => {
  const me = acmeUser({});
  const save = (server) =>
    write(me.home, { '.acme/state.json': JSON.stringify({ history: 'a'.repeat(2e6), servers: { server } }) });
  const look = async () => JSON.parse((await me.shell('cat ~/.acme/state.json')).stdout);
  save({ command: 'one' });
  assert.deepEqual(await look(), { servers: { server: { command: 'one' } } }, 'read');
  assert.deepEqual(await look(), { servers: { server: { command: 'one' } } }, 'stored');
  save({ command: 'two', env: { API_TOKEN: 'canary0123456789abcdef' } });
  assert.equal((await look()).servers.server.command, 'two', 'changed');
  assert.equal(await me.host('grep -rl canary ~/.local/state || true'), '');
});

test("a killed run's changes to project settings are pending", async () => {
  const me = acmeUser({}, { '.acme/local.json': 'old\n' });
  const running = me.start(['shell', 'acme', '--', '-c', 'echo new > .acme/local.json; echo $?; cat']);
  await eventually(
    () => running.stdout === '0\n',
    () => running.stderr,
  );
  assert.equal((await me.sbx(['diff'])).stdout, '', 'a live run keeps its copy');
  running.child.kill('SIGKILL');
  await running.ended;
  assert.match(assertRan(await me.sbx(['diff'])), /-old\n\+new/);
  assertRan(await me.sbx(['apply', '--yes']));
  assert.equal(read(me.project, '.acme/local.json'), 'new\n');
});

test('an import is not followed out of a folder that a sandbox could have written', async () => {
  const me = acmeUser({
    'project/RULES.md': '@near.md @~/far.md',
    'project/near.md': 'near\n',
    'far.md': 'far\n',
  });
  write(me.project, { 'inner/file': '' });
  const { stdout, stderr } = await me.shell('cat ../near.md ~/far.md 2>/dev/null; true', [], {
    cwd: join(me.project, 'inner'),
  });
  assert.equal(stdout, 'near\n');
  assert.match(stderr, /--ro \S+\/far\.md/);
});

test("this project's conversations need a grant, and go one way", async () => {
  const me = acmeUser({ '.acme/chats/other': 'in /elsewhere.' });
  write(me.home, { '.acme/chats/ours': `in ${me.project}.` });
  const without = await me.shell('ls ~/.acme/chats 2>/dev/null; true');
  assert.equal(without.stdout, '');
  assert.match(without.stderr, /1 conversation .*--conversations/);
  assert.equal(
    (await me.shell('ls ~/.acme/chats; echo more >> ~/.acme/chats/ours', ['--conversations'])).stdout,
    'ours\n',
  );
  assert.equal(read(me.home, '.acme/chats/ours'), `in ${me.project}.`);
});

test("with the agent's folder as the project, its state stays out of it", async () => {
  const me = acmeUser({ '.acme/RULES.md': 'rules\n' });
  const cwd = join(me.home, '.acme');
  const { stdout } = await me.shell('cd "${ACME_HOME:-$HOME/.acme}"; mkdir sessions; cat RULES.md', [], {
    cwd,
  });
  assert.equal(stdout, 'rules\n');
  assert.deepEqual(readdirSync(cwd), ['RULES.md']);
});

test('changes to project settings last across runs, and reach the host only by apply', async () => {
  const me = acmeUser({}, { '.acme/local.json': 'old\n', '.acme/skills/a/SKILL.md': 'a\n' });
  const first = await me.shell(
    'cd .acme; echo new > local.json; mkdir skills/b; echo b > skills/b/SKILL.md; rm -r skills/a',
  );
  assert.match(first.stderr, /held for review: 1 new, 1 changed, 1 deleted/);
  assert.deepEqual(
    [read(me.project, '.acme/local.json'), readdirSync(join(me.project, '.acme/skills'))],
    ['old\n', ['a']],
  );
  assert.equal(
    (await me.shell('cd .acme; cat local.json; ls skills; echo newer > local.json')).stdout,
    'new\nb\n',
  );
  assert.match(assertRan(await me.sbx(['diff'])), /-old\n\+newer/);
  assertRan(await me.sbx(['apply', '--yes']));
  assert.deepEqual(
    [read(me.project, '.acme/local.json'), readdirSync(join(me.project, '.acme/skills'))],
    ['newer\n', ['b']],
  );
});

test('a setting that the host replaces during the run is protected again, and conflicts', async () => {
  const me = acmeUser({}, { '.acme/local.json': 'old\n' });
  const script =
    'echo ours > .acme/local.json; touch started; until grep -q host .acme/local.json && ! test -w .acme/local.json; do sleep 0.1; done; echo planted >> .acme/local.json; true';
  const running = me.start(['shell', 'acme', '--', '-c', script]);
  await eventually(
    () => existsSync(join(me.project, 'started')),
    () => running.stderr,
  );
  write(me.project, { draft: 'host\n' });
  renameSync(join(me.project, 'draft'), join(me.project, '.acme/local.json'));
  assertRan(await running.ended);
  assert.match((await me.sbx(['apply', '--yes'])).stderr, /conflict/);
  assert.equal(read(me.project, '.acme/local.json'), 'host\n');
});
