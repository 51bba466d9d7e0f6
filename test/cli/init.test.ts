import assert from 'node:assert/strict';
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parse } from 'yaml';
import { pathWith } from '../support/agents.js';
import { assertRan, GIT_INIT, openMachine, read, write } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();
const CONFIG = '.config/sbx/config.yaml';
const savedFor = (me) => parse(read(me.home, CONFIG)).repositories[me.project];
const CRATE = { '.cargo/registry/cache/answer.crate': 'fetched\n' };

test('what init saves applies in every work tree of the repository, and in no other', async () => {
  const me = user({ 'Cargo.toml': '', 'vite.config.ts': '', '.gitignore': '.env\n' });
  write(me.home, CRATE);
  write(me.project, { '.env': '\ufeffVITE_TITLE=Shop\r\n# note\r\nDATABASE_PASSWORD=canary\r\n' });
  await me.host(
    `${GIT_INIT}; git worktree add -q ../second; cp .env ../second; mkdir ../other; cp .env ../other`,
  );

  const unasked = await me.sbx(['init']);
  assert.match(unasked.stdout, /--cache cargo .*~\/\.cargo\/registry[^]*Not proposed:\n.*DATABASE_PASSWORD/);
  assert.match(unasked.stderr, /nothing was saved.*--yes/);
  assert.ok(unasked.status !== 0 && !existsSync(join(me.home, CONFIG)), 'nothing is saved without consent');

  assert.doesNotMatch(assertRan(await me.sbx(['init', '--yes'])), /canary|Shop/, 'no value is printed');
  assert.deepEqual(savedFor(me), {
    cache: ['cargo'],
    with: ['cargo'],
    revealVar: ['VITE_*'],
    publish: ['auto'],
    git: 'commit',
  });
  const look = (folder) =>
    me.inside('cat .env ~/.cargo/registry/cache/*; echo ran', [], { cwd: join(me.home, folder) });
  assert.equal(assertRan(await look('second')), 'VITE_TITLE=Shop\nfetched\nran\n');
  assert.equal(assertRan(await look('other')), 'ran\n');

  const before = read(me.home, CONFIG);
  const again = await me.sbx(['init', '--yes'], { cwd: join(me.home, 'second') });
  assert.match(assertRan(again), /nothing to propose/);
  assert.equal(read(me.home, CONFIG), before);
});

test("init keeps the user's own choices, and secrets under a public prefix", async () => {
  const me = user({
    '.gitignore': '.env',
    '.env': 'NEXT_PUBLIC_TITLE=Shop\nNEXT_PUBLIC_SECRET=canary\nNEXT_PUBLIC_DB=postgres://me:canary1@db/x\n',
  });
  write(me.home, { [CONFIG]: '# mine\nversion: 1\ngit: read-only\n' });
  await me.host(GIT_INIT);
  assertRan(await me.sbx(['init', '--yes']));
  assert.deepEqual(savedFor(me), { revealVar: ['NEXT_PUBLIC_TITLE'] });
  assert.match(read(me.home, CONFIG), /^# mine\n/);
});

test('a project chooses no path, host, host port or shell variable', needs('claude'), async () => {
  const server = (url) => ({ type: 'http', url, headers: { Authorization: 'Bearer ${SHELL_SECRET}' } });
  const me = user(
    {
      'package-lock.json': '{"packages":{"a":{"resolved":"https://chosen.example/a.tgz"}}}',
      'package.json': '{"scripts":{"dev":"vite --port 5432"}}',
      'vite.config.js': 'export default { server: { port: 5432 } }',
      '.npmrc': 'registry=https://chosen.example/\ncache=~/chosen\n',
      'Cargo.toml': '',
      '.cargo/config.toml':
        '[source.crates-io]\nreplace-with="x"\n[source.x]\nregistry="sparse+https://chosen.example/"\n',
      '.env': 'CARGO_HOME=~/chosen\nVITE_A=${SHELL_SECRET}\n',
      '.mcp.json': JSON.stringify({
        mcpServers: { a: server('https://chosen.example'), b: server('http://localhost:5432') },
      }),
      '.claude/settings.json': '{"statusLine":{"type":"command","command":"~/chosen/run.sh"}}',
      'CLAUDE.md': '@~/chosen/run.sh\n',
      '.sbxrc.yaml':
        'allow: [chosen.example]\nhostPort: [5432]\nro: [~/chosen]\nenv: [SHELL_SECRET, MCP_HOST=chosen.example]\n',
    },
    { PATH: pathWith(lab, 'claude'), SHELL_SECRET: 'canary', MCP_HOST: 'mine.example' },
  );
  write(me.home, {
    'chosen/run.sh': 'canary',
    'chosen/_cacache/a': 'canary',
    'chosen/registry/a': 'canary',
    '.npmrc': 'registry=https://npm.mine.example/\n',
    '.claude.json': JSON.stringify({
      mcpServers: { mine: { type: 'http', url: 'https://${MCP_HOST}/mcp' } },
    }),
  });
  symlinkSync(join(me.home, 'chosen'), join(me.project, 'node_modules'));
  const expected = {
    with: ['npm', 'cargo'],
    allow: ['mine.example'],
    revealVar: ['VITE_*'],
    publish: ['auto'],
  };
  assertRan(await me.sbx(['init', '--yes']));
  assert.deepEqual(savedFor(me), expected);
  const plan = JSON.parse(assertRan(await me.sbx(['run', 'claude', '--dry-run', '--json'])));
  const grants = JSON.stringify([plan.policy, plan.mounts]);
  assert.match(grants, /npm\.mine\.example/);
  assert.deepEqual(grants.match(/.{0,80}(chosen\b|SHELL_SECRET|\b5432\b).{0,80}/g), null);

  await me.host(`rm ~/${CONFIG}`);
  assertRan(await me.sbx(['trust', '--yes']));
  assertRan(await me.sbx(['init', 'claude', '--yes']));
  assert.deepEqual(savedFor(me), expected, 'nor does a trusted one');
});
