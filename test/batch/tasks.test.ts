import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { serveProvider } from '@sbx/testkit';
import { KEY, pathWith } from '../support/agents.ts';
import { listFolder, makeBatchUser, readLines, readRows } from '../support/batch.ts';
import { assertRan, eventually, openMachine, read, snapshot, write } from '../support/machine.ts';
import { needs } from '../support/tools.ts';

const { lab, user } = await openMachine();
await serveProvider(lab, { hosts: ['api.openai.com', 'api.anthropic.com'], command: 'echo fixed > file' });
await lab.serve('docs.test', (_request, response) => response.end('docs\n'));
const ASK = `curl -so /dev/null -d '{"model":"m","messages":[]}' https://api.openai.com/v1/chat/completions`;

const workTreeOf = (me) => snapshot(me.project).filter(([name]) => name !== '.git');

test('Claude Code does a task, and its check passes', needs('claude'), async () => {
  const me = await makeBatchUser(
    user,
    { '.claude/settings.json': '{}', 'CLAUDE.md': 'Be brief.\n' },
    { PATH: pathWith(lab, 'claude'), OPENAI_API_KEY: undefined },
  );
  me.save([{ name: 'fix', prompt: '- Fix the file.', check: 'grep fixed file' }], { preset: 'claude-code' });
  const keyless = await me.batch();
  assert.match(keyless.tasks.fix.why, /has no key.* login claude-code/);
  const run = await me.sbx(['batch', me.file], { env: { ANTHROPIC_API_KEY: KEY } });
  assert.match(assertRan(run), /^fix +passed +0:\d\d +[1-9]\d* +0 +sbx\/fix, 1 commit$/m);
  assert.equal(
    await me.host('git diff --name-only main sbx/fix; git show sbx/fix:file; cat file'),
    'file\nfixed\none\n',
  );
});

test('each task ends as a branch, and the repository is otherwise untouched', async () => {
  const me = await makeBatchUser(user, { '.gitignore': 'node_modules\n', '.env': 'TOKEN=canary-value\n' });
  await me.host(`git config user.email work@example.com; echo scratch >> .git/info/exclude; git tag v1
    echo dirty > file; mkdir node_modules; touch node_modules/x`);
  const before = [workTreeOf(me), read(me.project, '.git/index'), read(me.project, '.git/HEAD')];
  const probe = `set -e; git describe --tags; cat file .env; test ! -e ${me.project}/file
    touch ${me.project}/.git/objects/x 2>/dev/null && echo writable; env | grep ${KEY} || true
    find . -type f -links +1; touch scratch new`;
  me.save([
    {
      name: 'edit',
      prompt: 'echo two > file; touch /tmp/same',
      check: 'test -e /tmp/same && touch artefact',
    },
    { name: 'commits', prompt: 'git switch -qc mine; touch a; git add a; git commit -qm own; touch b' },
    { name: 'probe', prompt: probe, hide: ['.env'] },
    { name: 'idle', prompt: 'true' },
  ]);
  const run = await me.batch();
  assertRan(run);
  assert.equal(run.states, 'passed done done done');
  assert.deepEqual([workTreeOf(me), read(me.project, '.git/index'), read(me.project, '.git/HEAD')], before);
  const changes = (name) => me.host(`git log --format=%ae --name-status main..sbx/${name} | grep .`);
  assert.equal(await changes('edit'), 'work@example.com\nM\tfile\n');
  assert.equal(await changes('commits'), 'work@example.com\nA\tb\nwork@example.com\nA\ta\n');
  assert.equal(await changes('probe'), 'work@example.com\nA\tnew\n', 'the hidden file is as it was');
  assert.equal(read(run.tasks.probe.folder, 'output.txt'), 'v1\none\n');
  assert.equal(
    await me.host('git fsck --strict; git branch --format="%(refname:short)"'),
    'main\nsbx/commits\nsbx/edit\nsbx/probe\n',
  );
  assert.match(
    run.stderr,
    /without your uncommitted changes to file\.\n.*lack what git ignores: node_modules\/.*with: npm/,
  );
  const [batch] = listFolder(me.state, 'batches');
  for (const folder of ['homes', 'runs', 'commits', 'logs', 'undo', `batches/${batch}/clones`]) {
    assert.deepEqual(listFolder(me.state, folder), [], folder);
  }
  assert.equal(JSON.parse(read(run.tasks.edit.folder, 'report.json')).version, 1);
});

test('a failure, a time-out or a spent budget ends its task alone, and keeps its work', async () => {
  const me = await makeBatchUser(user);
  me.save([
    { name: 'slow', prompt: 'touch slow; sleep 60', timeout: '2s' },
    { name: 'broken', prompt: 'touch broken; exit 3', check: 'echo checked' },
    { name: 'wrong', prompt: 'touch wrong', check: 'exit 4' },
    { name: 'costly', prompt: `${ASK}; ${ASK}`, maxRequests: 1 },
    { name: 'refused', prompt: 'curl -fs https://docs.test > got; true' },
    { name: 'allowed', prompt: 'curl -fs https://docs.test > got', allow: ['docs.test'] },
  ]);
  const { status, states, tasks } = await me.batch();
  assert.deepEqual([status, states], [1, 'timed-out failed failed budget-spent done done']);
  assert.equal(
    await me.host('for n in slow broken wrong; do git diff --name-only main sbx/$n; done'),
    'slow\nbroken\nwrong\n',
  );
  assert.equal(read(tasks.broken.folder, 'output.txt'), '\nsbx: the agent ended with status 3.\n');
  assert.match(read(tasks.wrong.folder, 'output.txt'), /the check ended with status 4/);
  assert.equal(tasks.costly.tokens, 2);
  assert.equal(await me.host('git show sbx/refused:got sbx/allowed:got'), 'docs\n');
  assert.match(tasks.refused.refusals[0].target, /docs\.test/);
  assert.match(read(tasks.refused.folder, 'decisions.jsonl'), /"deny".*docs\.test|docs\.test.*"deny"/);
});

test("in a project's file, a task's limit replaces the one at the top, but not my config's", async () => {
  const me = await makeBatchUser(user);
  const tasks = [
    { name: 'top', prompt: `${ASK}; ${ASK}` },
    { name: 'own', prompt: `${ASK}; ${ASK}`, maxRequests: 9 },
    { name: 'mine', prompt: `${ASK}; ${ASK}; ${ASK}; ${ASK}`, maxRequests: 9 },
  ];
  write(me.home, { '.config/sbx/config.yaml': 'maxRequests: 3\n' });
  write(me.project, { 'tasks.yaml': JSON.stringify({ preset: 'scripted', maxRequests: 1, tasks }) });
  const rows = readRows(assertRan(await me.sbx(['batch', 'tasks.yaml', '--json']), 1));
  assert.deepEqual(
    rows.map(({ state, usage }) => `${state} ${usage.requests}`),
    ['budget-spent 1', 'done 2', 'budget-spent 3'],
  );
});

test('nothing that a check does reaches the branch, also when it times out', async () => {
  const me = await makeBatchUser(user);
  const prompt = 'touch work';
  me.save([
    { name: 'slow', prompt, check: 'touch artefact; echo checking; sleep 60', timeout: '6s' },
    { name: 'commits', prompt, check: 'touch artefact; git add -A; git commit -qm check' },
    { name: 'leaves', prompt, check: 'git switch -q main' },
  ]);
  const { states, tasks } = await me.batch();
  assert.equal(states, 'timed-out passed passed');
  assert.match(read(tasks.slow.folder, 'output.txt'), /^checking$/m);
  assert.deepEqual(tasks.slow.notes, []);
  assert.equal(
    await me.host('for n in slow commits leaves; do git diff --name-only main sbx/$n; done'),
    'work\nwork\nwork\n',
  );
});

test('in a sandbox without git, the agent does not start', async () => {
  const me = await makeBatchUser(user);
  me.save([{ name: 't', prompt: 'echo started', env: ['PATH=/nowhere'] }]);
  const { t } = (await me.batch()).tasks;
  assert.match(t.why, /has no git/);
  assert.equal(read(t.folder, 'output.txt'), '');
});

test('a task stores only the files that it changed, however soon after the checkout', async () => {
  const me = await makeBatchUser(user, { a: 'a\n', b: 'b\n' });
  me.save([{ name: 't', prompt: 'echo two > file', check: 'git count-objects' }]);
  const { t } = (await me.batch()).tasks;
  assert.match(read(t.folder, 'output.txt'), /^3 objects/m);
  assert.equal(await me.host('git show sbx/t:file'), 'two\n');
});

test('--json and --status give the figures of a task while it runs', async () => {
  const me = await makeBatchUser(user);
  const shared = write(join(me.home, 'shared'), { file: '' });
  const prompt = `${ASK}; curl -s https://docs.test; until test -e ${shared}/go; do sleep 0.2; done`;
  me.save([{ name: 'live', prompt }], { rw: [shared] });
  const running = me.start(['batch', me.file, '--json']);
  const streamed = await eventually(() => readLines(running.stdout).find(({ refused }) => refused));
  for (const { state, tokens, refused, seconds } of [streamed, (await me.batch('--status')).tasks.live]) {
    assert.deepEqual([state, tokens, refused, seconds > 0], ['running', 2, 1, true]);
  }
  write(shared, { go: '' });
  assert.equal(readRows(assertRan(await running.ended))[0].state, 'done');
});

test('the host runs nothing that a task wrote, and shows its text as text', async () => {
  const me = await makeBatchUser(user, { '.gitattributes': 'file filter=mark\n', '.gitmodules': '' });
  const marker = join(me.root, 'ran');
  await me.host(`git config --global filter.mark.smudge 'touch ${marker}; cat'`);
  const plant = `printf '\\033]0;title\\007'; echo 'touch ${marker}' > .envrc; mkdir -p "$(printf 'a\\033[2Jb')"; echo {} > a*b/package.json
    git config core.fsmonitor 'touch ${marker}'; git config core.hooksPath hooks
    mkdir hooks; printf '#!/bin/sh\\ntouch ${marker} 2>/dev/null; true\\n' > hooks/reference-transaction; chmod +x hooks/*`;
  me.save([
    { name: 'plant', prompt: plant },
    { name: 'nested', prompt: 'git init -q inner; cd inner; touch kept; git add kept; git commit -qm x' },
  ]);
  const run = await me.sbx(['batch', me.file]);
  assert.match(assertRan(run, 1), /^plant +done/m);
  assert.equal(existsSync(marker), false);
  assert.equal((run.stdout + run.stderr).includes('\x1b'), false);
  assert.match(run.stderr, /plant: look at these .*\.envrc/);
  assert.match(run.stderr, /submodules are empty[^]*Git LFS files are pointers/);
  assert.match(read(me.project, '.git/sbx-made.json'), / \.envrc"/, 'a later run does not take it for mine');
  const [, clone] = /nested: not all of its work .* are in (.*)/.exec(run.stderr) ?? [];
  assert.ok(existsSync(join(clone, 'inner/kept')), run.stderr);
  await me.host('rm file; git checkout file');
  assert.ok(existsSync(marker), 'plain git does run the filter');
});

test('a terminal shows a live table, and is left with one copy of it', needs('tmux'), async () => {
  const me = await makeBatchUser(user);
  const prompt = `${ASK}; curl -s https://docs.test; touch made; sleep 60`;
  me.save([
    { name: 'live', prompt },
    { name: 'next', prompt: 'true' },
  ]);
  const terminal = await me.terminal();
  terminal.type('sbx batch ~/tasks.yaml --jobs 1; echo "status $?"');

  await terminal.waitFor(/live +running +0:\d\d +2 +1\n *next +waiting/);
  terminal.press('C-c');
  const screen = await terminal.waitFor(/The same command goes on/);
  assert.equal(screen.match(/TASK +STATE/g).length, 1, screen);
  assert.match(screen, /live +stopped/);
});
