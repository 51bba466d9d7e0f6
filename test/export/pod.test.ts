import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { makeBatchUser } from '../support/batch.js';
import { FORGE_TOKEN, serveForge } from '../support/forge.js';
import { assertRan, openMachine, write } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();
const forge = await serveForge(lab, 'forge.test');
const me = await makeBatchUser(user);
await lab.serve('model.test');
const agentRuns = () => lab.requests.filter(({ host }) => host === 'model.test').length;
const FORGE_ENV = {
  SBX_GIT_USERNAME: 'me',
  SBX_GIT_PASSWORD: `${FORGE_TOKEN}\n`,
  GIT_SSL_CAINFO: lab.caFile,
};

/** Runs the steps in fresh folders until one fails, as a pod does. The prompt is a script. */
async function runPod(repo, script, check?) {
  const root = mkdtempSync(join(me.root, 'pod-'));
  const prompt = `curl -s https://model.test; ${script}`;
  const task = { id: 'fix', name: 'fix', preset: 'scripted', repo, prompt, check };
  write(root, {
    'tasks/3.json': JSON.stringify({ version: 1, ...task, settings: [{ allow: ['model.test'] }] }),
  });
  const before = agentRuns();
  let last;
  for (const step of ['clone', 'agent', 'publish']) {
    const env = { JOB_COMPLETION_INDEX: '3', ...(step !== 'agent' && FORGE_ENV) };
    last = { step, ...(await me.sbx(['pod', step, root], { env })) };
    if (last.status !== 0) break;
  }
  return { ...last, root, hasPaid: agentRuns() > before };
}

const reportOf = (name) => JSON.parse(forge.reported(name, 'fix', 'report.json'));
const refuse = (name, pattern) =>
  write(forge.folderOf(name), { 'hooks/update': `#!/bin/sh\ncase $1 in ${pattern}) exit 1;; esac\n` });
/** Gets a task's commits from its report as docs/kubernetes.md says, then runs the command. */
const recover = (name, command) =>
  me.host(`git clone -q ${forge.folderOf(name)} ../mine-${name} && cd ../mine-${name}
    git fetch -q origin refs/sbx/reports/fix && git archive FETCH_HEAD 'commits.bundle*' | tar -xO >../fix.bundle
    git fetch -q ../fix.bundle sbx/fix:sbx/fix && ${command}`);

test('a finished task is not run again, even once its branch is gone, and a changed one is', async () => {
  const repo = forge.add('shop');
  const script = 'echo one >file; echo forged >>../../result/task/decisions.jsonl; true';
  const first = await runPod(repo, script);
  assert.match(assertRan(first), /fix: done, 1 commit, on the branch sbx\/fix/);
  assert.ok(first.hasPaid);
  assert.deepEqual([reportOf('shop').outcome, forge.git('shop', 'show', 'sbx/fix:file')], ['done', 'one']);
  assert.match(forge.reported('shop', 'fix', 'decisions.jsonl'), /model\.test/);
  assert.doesNotMatch(forge.reported('shop', 'fix', 'decisions.jsonl'), /forged/);
  assert.equal(await me.host(`grep -rl ${FORGE_TOKEN} ${me.root} || true`), '');

  assertRan(await runPod(repo, 'echo two >file'));
  assert.equal(forge.git('shop', 'show', 'sbx/fix:file'), 'two');

  forge.git('shop', 'branch', '-D', 'sbx/fix');
  const refs = forge.git('shop', 'show-ref');
  const again = await runPod(repo, 'echo two >file');
  assertRan(again);
  assert.deepEqual([again.hasPaid, forge.git('shop', 'show-ref')], [false, refs]);
});

test('a failed task leaves its work in the report and makes no branch, and a later Job tries again', async () => {
  const repo = forge.add('failing');
  const failed = await runPod(repo, 'echo half >file', 'false');
  assert.match(assertRan(failed, 3), /fix: failed \(the check failed\)/);
  assert.deepEqual(forge.refs('failing'), ['refs/heads/main', 'refs/sbx/reports/fix']);
  assert.equal(await recover('failing', 'git show sbx/fix:file'), 'half\n');

  const second = await runPod(repo, 'echo half >file', 'false');
  assert.ok(second.hasPaid);
  assert.equal(forge.git('failing', 'rev-list', '--count', 'refs/sbx/reports/fix'), '2');
});

test('a large bundle is kept in parts, which a user and the next pod can join', async () => {
  const repo = forge.add('heavy');
  const script = 'head -c 22000000 /dev/urandom >file';
  refuse('heavy', 'refs/heads/*');
  assertRan(await runPod(repo, script), 125);
  assert.match(forge.git('heavy', 'ls-tree', 'refs/sbx/reports/fix'), /commits\.bundle\.0001/);
  assert.equal(await recover('heavy', 'git cat-file -s sbx/fix:file'), '22000000\n');

  rmSync(join(forge.folderOf('heavy'), 'hooks/update'));
  const second = await runPod(repo, script);
  assertRan(second);
  assert.deepEqual(
    [second.hasPaid, forge.git('heavy', 'cat-file', '-s', 'sbx/fix:file')],
    [false, '22000000'],
  );
});

test('a report says so when its bundle was refused, or when work was in no commit', async () => {
  const repo = forge.add('limited');
  forge.git('limited', 'config', 'receive.maxInputSize', '100000');
  const script = `head -c 200000 /dev/urandom >file && git add file && git commit -qm large
    echo more >other; touch .git/index.lock`;
  assert.match(
    assertRan(await runPod(repo, script), 3),
    /could not be committed; work .* is lost with the pod/,
  );
  assert.match(reportOf('limited').notes.at(-1), /commits\.bundle could not be pushed/);
});

test('a report names no folder of the pod', async () => {
  const script = `git switch -qc side && touch a && git add a && git commit -qm side && git switch -q sbx/fix
    touch unsaved .git/index.lock`;
  const result = await runPod(forge.add('scattered'), script);
  assertRan(result, 3);
  const report = reportOf('scattered');
  assert.match(report.why, /is lost with the pod/);
  assert.match(report.notes.join('\n'), /this report's commits\.bundle, as refs\/heads\/side/);
  assert.ok(!JSON.stringify(report).includes(result.root), report.notes.join('\n'));
});

test(
  'a task with new Git LFS files fails, so that no later pod pushes pointers to nothing',
  needs('git-lfs'),
  async () => {
    const result = await runPod(
      forge.add('large'),
      "git lfs install --skip-repo && git lfs track '*.bin' && echo big >a.bin",
    );
    assert.match(assertRan(result, 3), /failed \(sbx cannot push its new Git LFS files\)/);
    assert.equal(reportOf('large').outcome, 'failed');
    assert.ok(!forge.refs('large').includes('refs/heads/sbx/fix'));
  },
);

test('when the branch could not be pushed, the next pod pushes it without the agent', async () => {
  const repo = forge.add('flaky');
  refuse('flaky', 'refs/heads/*');
  const first = await runPod(repo, 'echo kept >file');
  assert.deepEqual([first.step, first.status, first.hasPaid], ['publish', 125, true]);
  rmSync(join(forge.folderOf('flaky'), 'hooks/update'));
  const second = await runPod(repo, 'echo kept >file');
  assertRan(second);
  assert.deepEqual([second.hasPaid, forge.git('flaky', 'show', 'sbx/fix:file')], [false, 'kept']);
});

test('a forge that refuses the report still gets the branch, and the log has the report', async () => {
  const repo = forge.add('strict');
  refuse('strict', 'refs/sbx/*');
  const result = await runPod(repo, 'echo kept >file');
  assert.equal(JSON.parse(assertRan(result, 3).split('\n')[0]).outcome, 'done');
  assert.match(result.stderr, /could not push refs\/sbx\/reports\/fix/);
  assert.equal(forge.git('strict', 'show', 'sbx/fix:file'), 'kept');
});

test('a branch that sbx did not make, or a token that cannot push, stops the task before the agent', async () => {
  const taken = forge.add('taken');
  forge.git('taken', 'branch', 'sbx/fix');
  const result = await runPod(taken, 'echo mine >file');
  assert.deepEqual([result.step, result.status], ['clone', 3]);
  assert.match(result.stderr, /sbx\/fix exists, and this task did not make it/);

  const closed = forge.add('closed');
  forge.git('closed', 'config', 'http.receivepack', 'false');
  const { step, status, stderr } = await runPod(closed, 'true');
  assert.deepEqual([step, status], ['clone', 125]);
  assert.match(stderr, /fix: could not push to \S+closed\.git.*403/);
});

test('a redirect to another host does not get the token', async () => {
  forge.add('moved');
  await lab.serve('old.test', ({ url }, response) =>
    response.writeHead(301, { location: `https://forge.test${url}` }).end(),
  );
  const from = lab.requests.length;
  const { status, stderr } = await runPod('https://old.test/moved.git', 'true');
  assert.equal(status, 125, stderr);
  const redirected = lab.requests.slice(from).filter(({ host }) => host === 'forge.test');
  assert.ok(redirected.length > 0);
  assert.ok(redirected.every(({ headers }) => !headers.authorization));
});
