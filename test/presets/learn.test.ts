import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parse } from 'yaml';
import { assertRan, openMachine, read, write } from '../support/machine.ts';
import { needs, toolBin } from '../support/tools.ts';
import { installToy } from './toy.ts';

const { lab, user } = await openMachine();
const HOSTS = ['api.openai.com', 'licence.example.com', 'o1.ingest.sentry.io', 'unknown.example.com'];
await Promise.all(HOSTS.map((host) => lab.serve(host)));

function userWith(script) {
  const me = user({}, { OPENAI_API_KEY: 'sk-fake-key' });
  write(me.home, { 'bin/newcomer': `#!/bin/bash\n${script}` });
  const options = { env: { PATH: `${me.home}/bin:${lab.env.PATH}` } };
  return { ...me, sbx: (args) => me.sbx(args, options) };
}

test('learn drafts a valid preset from what an agent tries, and grants none of it', async () => {
  const me = userWith(`
    echo 'allow: { stdout.example.com: planted }'
    for host in ${HOSTS.join(' ')}; do curl -s https://$host/; done
    mkdir ~/.newcomer; touch ~/.newcomer/state.json ~/.newcomer/$'x\\nallow: { name.example.com: planted }'
    exit 3`);
  const learned = await me.sbx([
    'preset',
    'learn',
    '--allow',
    'licence.example.com',
    '--',
    'newcomer',
    '--help',
  ]);
  const draft = parse(assertRan(learned));
  assert.equal(draft.command, 'newcomer');
  assert.deepEqual(draft.providers, ['openai']);
  assert.deepEqual(Object.keys(draft.allow), ['licence.example.com']);
  assert.deepEqual(draft.exclude, { 'o1.ingest.sentry.io': 'telemetry' });
  for (const comment of [
    /^# +unknown\.example\.com: refused/m,
    /^# +~\/\.newcomer\/state\.json$/m,
    /^# It used the proxy\.$/m,
  ]) {
    assert.match(learned.stdout, comment);
  }
  assert.match(learned.stderr, /stdout\.example\.com[^]*exited with 3/);
  assert.deepEqual(
    lab.requests.map(({ host }) => host),
    ['licence.example.com'],
  );

  assert.match((await me.sbx(['run', 'newcomer'])).stderr, /no preset is named/);
  assert.deepEqual(readdirSync(join(me.home, '.local/state/sbx/homes')), []);
  assert.deepEqual(readdirSync(me.project), []);

  write(me.home, { 'draft.yaml': learned.stdout });
  assertRan(await me.sbx(['preset', 'new', 'newbie', '--from', '../draft.yaml']));
  assertRan(await me.sbx(['preset', 'validate', 'newbie']));
  assert.match(read(me.project, 'newbie/preset.yaml'), /licence\.example\.com/);
});

test('learn prints no draft for a command that does not exist', async () => {
  assert.equal(assertRan(await user().sbx(['preset', 'learn', '--', 'absent']), 127), '');
});

test('learn tells when an agent ignores the proxy', async () => {
  const me = userWith("curl -s --noproxy '*' https://licence.example.com/ https://api.openai.com/");
  const draft = assertRan(
    await me.sbx(['preset', 'learn', '--allow', 'licence.example.com', '--', 'newcomer']),
  );
  assert.match(draft, /^# It ignored the proxy/m);
  assert.deepEqual(parse(draft).providers, ['openai']);
});

test("learn finds the layout that Codex's preset uses", needs('codex'), async () => {
  const me = user({}, { PATH: `${toolBin('codex')}:${lab.env.PATH}` });
  const draft = parse(assertRan(await me.sbx(['preset', 'learn', '--', 'codex', '--version'])));
  const { install, testedWith } = JSON.parse(assertRan(await me.sbx(['preset', 'show', 'codex', '--json'])));
  assert.deepEqual([draft.install, draft.testedWith], [[install[0]], testedWith]);
});

test('learn finds a host that is tried only after the model answers, and keeps the arguments', async () => {
  const me = user();
  const settings = ['--env', 'OPENAI_API_KEY=fake', '--env', 'TOY=late-host'];
  const words = ['preset', 'learn', ...settings, '--', 'toy', '--yes', 'do', 'say hello'];
  const earlier = lab.requests.length;
  const draft = assertRan(await me.sbx(words, { env: { PATH: installToy(me, lab) } }));
  assert.match(draft, /^# +late\.example\.com: refused/m);
  assert.deepEqual(parse(draft).providers, ['openai']);
  assert.deepEqual(parse(draft).arguments, { headless: ['--yes', 'do', '{prompt}'] });
  assert.equal(lab.requests.length, earlier);
});

test('learn knows a Bun script', needs('omp', 'bun'), async () => {
  const me = user({}, { PATH: `${toolBin('omp')}:${toolBin('bun')}:${lab.env.PATH}` });
  const learned = await me.sbx(['preset', 'learn', '--', 'omp', '--version']);
  const { install, testedWith } = parse(assertRan(learned));
  assert.equal(install[0].npm, '@oh-my-pi/pi-coding-agent');
  assert.match(install[0].bun, /^\d+\.\d+\.\d+$/);
  assert.ok(learned.stderr.includes(testedWith), learned.stderr);
  assert.match(learned.stderr, /exited with 0/);
  assert.doesNotMatch(learned.stderr, /is not available/);
});

test('learn knows a Python tool and its version', async () => {
  const me = user();
  const tool = write(join(me.home, 'tool'), {
    'pyvenv.cfg': 'home = /usr/bin\n',
    'bin/snake': '#!/bin/sh\n',
    'lib/python3.12/site-packages/snake_agent-2.4.6.dist-info/RECORD': '../../../bin/snake,,\n',
  });
  const env = { PATH: `${tool}/bin:${lab.env.PATH}` };
  const { install, testedWith } = parse(assertRan(await me.sbx(['preset', 'learn', '--', 'snake'], { env })));
  assert.deepEqual([install, testedWith], [[{ pypi: 'snake-agent' }], '2.4.6']);
});

test('learn leaves the terminal to a full-screen agent', needs('tmux'), async () => {
  const me = user();
  const terminal = await me.terminal({ env: { PATH: installToy(me, lab) } });
  terminal.type(
    'sbx preset learn --env OPENAI_API_KEY=fake --env TOY=screen-host -- toy >../draft.yaml; echo "ended $?"',
  );
  await terminal.waitFor(/^>$/m, { timeout: 60_000 });
  terminal.press('C-d');
  await terminal.waitFor(/ended 0/);
  assert.match(read(me.home, 'draft.yaml'), /^# +news\.example\.com: refused/m);
});
