import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathWith } from '../support/agents.ts';
import { makeBatchUser, readRows } from '../support/batch.ts';
import { serveForge } from '../support/batch-forge.ts';
import { assertRan, openMachine, read, write } from '../support/machine.ts';
import { needs } from '../support/tools.ts';

const { lab, user } = await openMachine();
const serveCopies = await serveForge(lab);
for (const name of ['mine', 'init', 'project']) {
  await lab.serve(`${name}.test`, (_request, response) => response.end(`${name}\n`));
}
const REACH = 'for name in mine init project; do curl -fs https://$name.test; done; true';

test('--gh leaves my own providers in place', needs('gh', 'crush'), async () => {
  const me = await makeBatchUser(user, {}, { CORP_API_KEY: 'fake-corp-key', PATH: pathWith(lab, 'crush') });
  write(me.home, {
    '.config/gh/hosts.yml': `github.com:\n  user: me\n  oauth_token: gho_${'fake'.repeat(9)}\n`,
    '.config/sbx/config.yaml':
      'providers:\n  corp: { like: openai, baseUrl: "https://corp.test/v1", key: CORP_API_KEY }\n',
  });
  const plan = ['run', 'crush', '--dry-run', '--provider', 'corp', '--model', 'm'];
  const output = assertRan(await me.sbx([...plan, '--gh']));
  assert.match(output, /corp\.test/);
  assert.match(output, /api\.github\.com/);
});

test("my config and my project's trusted one apply as in a run, and a cloned one only tightens", async () => {
  const me = await makeBatchUser(user, { '.sbxrc.yaml': 'allow: [project.test]\nhide: [file]\n' });
  const urlOf = await serveCopies(me, 'shop.git');
  write(me.home, {
    '.config/sbx/config.yaml': `allow: [mine.test]\nrepositories:\n  ${me.project}:\n    allow: [init.test]\n`,
  });
  assertRan(await me.sbx(['trust', '--yes']));
  const prompt = `cat file; ${REACH}`;
  me.save([
    { name: 'here', prompt },
    { name: 'cloned', prompt, repo: urlOf('shop.git') },
  ]);
  const { tasks } = await me.batch();
  const inRun = assertRan(await me.inside(prompt));
  assert.equal(inRun, 'mine\ninit\nproject\n');
  assert.equal(read(tasks.here.folder, 'output.txt'), inRun);
  assert.equal(read(tasks.cloned.folder, 'output.txt'), 'mine\n');
  assert.match(
    tasks.cloned.notes.join(),
    /the repository's \.sbxrc\.yaml is not trusted\. Not applied: allow project\.test\.$/,
  );
});

test('a grant of the folder above leaves my work tree read-only', async () => {
  const me = await makeBatchUser(user);
  await me.host('mkdir ~/src; git clone -q . ~/src/shop');
  const src = join(me.home, 'src');
  me.save([
    {
      name: 'wide',
      repo: 'src/shop',
      rw: [src],
      prompt: `touch ${src}/beside; echo two > ${src}/shop/file; true`,
    },
  ]);
  assertRan(await me.batch());
  assert.equal(await me.host('ls ~/src; cat ~/src/shop/file'), 'beside\nshop\none\n');
});

test('a file in the project needs trust for what it loosens', async () => {
  const me = await makeBatchUser(user);
  const save = (lines) =>
    write(me.project, {
      'tasks.yaml': `preset: scripted\n${lines}\ntasks: [{ name: t, prompt: '${REACH}' }]\n`,
    });
  const batch = (cwd = me.project) => me.sbx(['batch', join(me.project, 'tasks.yaml'), '--json'], { cwd });
  const assertRefused = async (message, cwd?) => {
    const run = await batch(cwd);
    assertRan(run, 125);
    assert.match(run.stderr, message);
  };
  save('repo: https://git.test/other.git');
  await assertRefused(/is not trusted\. It asks for: repo https:.*\n.* trust .*tasks\.yaml/);
  save('secret: [TOKEN@mine.test]');
  await assertRefused(/tasks\.yaml:2: secret: a project never decides where a key goes/);
  await me.host('mkdir ~/private; ln -s ~/private docs');
  save('ro: [docs]');
  await assertRefused(/tasks\.yaml:2: ro: .* a link that a sandbox can change/);
  save('allow: [mine.test]\nrepo: .');
  await assertRefused(/It asks for: allow mine\.test\./, me.home);
  assert.match(
    assertRan(await me.sbx(['trust', 'tasks.yaml', '--yes'])),
    /loosens the sandbox:\n {2}allow mine\.test\n$/,
  );
  const [{ folder }] = readRows(assertRan(await batch()));
  assert.equal(read(folder, 'output.txt'), 'mine\n');
  assertRan(await me.sbx(['trust', 'tasks.yaml', '--revoke']));
  await assertRefused(/is not trusted/);
  save('timeout: 5m\ndeny: [mine.test]');
  assertRan(await batch());
});
