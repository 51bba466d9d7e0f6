import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { finalReply, serveProvider } from '@sbx/testkit';
import { KEY } from '../../support/agents.js';
import { poll } from '../../support/api-server.js';
import { createContainerBed, needsBed } from '../../support/container-bed.js';
import { FORGE_TOKEN, serveForge } from '../../support/forge.js';
import { assertRan, read, write } from '../../support/machine.js';
import { buildCompanyBase } from './mirrors.js';
import { needsNode, startNode } from './node.js';

const IMAGE = 'registry.test/agents:1';
const PROMPT = 'Fix $(HOME), $$ and "yes": no\n---\n# \u2028 ü';
const [SHOP, BLOG, MISSING, SLOW, STUCK] = [0, 1, 2, 3, 4];
const words = (text) => text.split(' ');

describe('an exported Job on a real node', { ...needsNode(), ...needsBed() }, () => {
  let bed, cluster, forge, fix, job, deletedPod;
  let gateVisits = 0;
  after(() => bed?.close());

  const kubectl = (...args) => cluster.kubectl(['--namespace', 'agents', ...args]);
  const list = async (kind, labels) =>
    JSON.parse(await kubectl('get', kind, '-l', labels, '-o', 'json')).items;
  const podsOf = (index) =>
    list('pods', `app.kubernetes.io/instance=sbx-fleet,batch.kubernetes.io/job-completion-index=${index}`);
  const modelRequests = () => bed.requests.filter(({ host }) => host === 'api.anthropic.com');
  const describePods = async () =>
    (await kubectl('describe', 'pods')).replace(/^ +(\/|Container ID|Image).*\n/gm, '').slice(-20_000);

  async function exportJob(name, tasks) {
    const general = { preset: 'claude-code', allow: ['allowed.test', 'gate.test'], memory: '2G', pids: 300 };
    bed.give(write(bed.home, { [`${name}.yaml`]: JSON.stringify({ ...general, timeout: '10m', tasks }) }));
    const flags = `--out ${name} --tag ${IMAGE} --image company --key-secret model --git-secret forge --jobs 3 --retries 1`;
    assertRan(
      await bed.run(['sbx', 'export', 'kubernetes', join(bed.home, `${name}.yaml`), ...words(flags)]),
    );
    return join(bed.project, name);
  }

  const waitForJob = (name) =>
    poll(
      async () => {
        const [found] = await list('jobs', `app.kubernetes.io/instance=sbx-${name}`);
        return found.status.conditions?.some(({ type }) => ['Complete', 'Failed'].includes(type)) && found;
      },
      describePods,
      600,
    );

  before(async () => {
    bed = await createContainerBed({ engines: ['docker'] });
    forge = await serveForge(bed, 'forge.test');
    await serveProvider(bed, { hosts: ['api.anthropic.com'], command: 'sh task.sh' });
    for (const host of ['allowed.test', 'refused.test']) await bed.serve(host);
    // The first visitor waits for ever.
    await bed.serve('gate.test', (_, response) => ++gateVisits > 1 && response.end('second try'));
    const probe = { 'task.sh': read(import.meta.dirname, 'probe.sh') };
    const repos = ['shop', 'blog'].map((name) => forge.add(name, probe));
    fix = { name: 'fix', prompt: PROMPT, repos, check: 'test -s allowed' };
    const folder = await exportJob('fleet', [
      fix,
      { name: 'missing', prompt: 'Do it.', repo: 'https://forge.test/missing.git' },
      {
        name: 'slow',
        prompt: 'Do it.',
        repo: forge.add('slow', { 'task.sh': 'curl https://gate.test >gate' }),
      },
      {
        name: 'stuck',
        prompt: 'Do it.',
        repo: forge.add('stuck', { 'task.sh': 'sleep 99' }),
        timeout: '15s',
      },
    ]);

    await buildCompanyBase(bed, 'company');
    const build = `docker build --build-arg NPM_CONFIG_REGISTRY=https://registry.test --tag ${IMAGE}`;
    assertRan(await bed.run([...words(build), folder], { timeout: 600_000 }));
    cluster = await startNode(bed, [IMAGE]);
    await cluster.addNamespace('agents', 'privileged');
    write(bed.project, { 'key.txt': `${KEY}\n`, 'token.txt': `${FORGE_TOKEN}\n` });
    await kubectl(...words('create secret generic model --from-file ANTHROPIC_API_KEY=key.txt'));
    await kubectl(
      ...words('create secret generic forge --from-literal username=me --from-file password=token.txt'),
    );
    await kubectl('apply', '-f', folder);

    const hasFailed = async () => (await podsOf(SLOW)).some(({ status }) => status.phase === 'Failed');
    await poll(async () => gateVisits > 0 || (await hasFailed()), describePods, 400);
    assert.ok(gateVisits > 0, await describePods());
    deletedPod = (await podsOf(SLOW))[0].metadata.name;
    await kubectl('delete', 'pod', deletedPod, '--wait=false');
    job = await waitForJob('fleet');
  });

  const reportOf = (repo, task) => JSON.parse(forge.reported(repo, task, 'report.json'));
  const committed = (repo, file) => forge.git(repo, 'show', `sbx/fix:${file}`);

  test('each repository gets its branch and its report', async () => {
    assert.equal(job.status.completedIndexes, [SHOP, BLOG, SLOW].join(), await describePods());
    for (const repo of ['shop', 'blog']) {
      assert.deepEqual(forge.refs(repo), ['refs/heads/main', 'refs/heads/sbx/fix', 'refs/sbx/reports/fix']);
      const { outcome, tip, usage } = reportOf(repo, 'fix');
      assert.deepEqual([outcome, tip], ['passed', forge.git(repo, 'rev-parse', 'sbx/fix')]);
      assert.ok(usage.requests >= 2);
      assert.ok(forge.reported(repo, 'fix', 'output.txt').includes(finalReply));
      assert.equal(forge.git(repo, 'log', '-1', '--format=%b', 'sbx/fix'), PROMPT);
    }
  });

  test("the pods' logs have a line for each task, and nothing of the agent's", async () => {
    const logs = await kubectl(
      ...words('logs -l app.kubernetes.io/instance=sbx-fleet --all-containers --ignore-errors --prefix'),
    );
    assert.match(logs, /shop\.git fix: passed, 1 commit, on the branch sbx\/fix/);
    assert.match(logs, /stuck\.git stuck: timed-out/);
    assert.match(logs, /missing: could not fetch/);
    assert.ok(!logs.includes(finalReply));
  });

  test('a refused host stays refused, and the decision log says so', () => {
    assert.equal(committed('shop', 'allowed'), 'hello from allowed.test');
    for (const file of ['refused', 'direct']) assert.match(committed('shop', file), /curl: |sbx/);
    assert.ok(!bed.requests.some(({ host }) => host === 'refused.test'));
    assert.match(forge.reported('shop', 'fix', 'decisions.jsonl'), /refused\.test/);
    assert.match(JSON.stringify(reportOf('shop', 'fix').refusals), /refused\.test/);
  });

  test('the key and the token are nowhere inside, and each reaches its own host alone', () => {
    const seen = committed('shop', 'seen');
    assert.match(seen, /^ANTHROPIC_API_KEY=./m);
    for (const secret of [KEY, FORGE_TOKEN]) assert.ok(!seen.includes(secret));
    assert.equal(committed('shop', 'volumes'), 'source\nwork');
    const hostsWith = (secret) =>
      new Set(
        bed.requests
          .filter(({ headers }) => JSON.stringify(headers).includes(secret))
          .map(({ host }) => host),
      );
    assert.deepEqual(hostsWith(KEY), new Set(['api.anthropic.com']));
    assert.deepEqual(hostsWith(btoa(`me:${FORGE_TOKEN}`)), new Set(['forge.test']));
  });

  test('the limit on processes holds in the sandbox', () => {
    assert.equal(committed('shop', 'processes'), '300');
  });

  test('a missing repository is retried and reported', async () => {
    assert.equal(job.status.failedIndexes, [MISSING, STUCK].join());
    const messages = (await podsOf(MISSING)).map(
      ({ status }) => status.initContainerStatuses[0].state.terminated.message,
    );
    assert.equal(messages.length, 2);
    for (const message of messages) {
      assert.match(message, /missing: could not fetch \S+missing\.git.*not found/);
    }
  });

  test('a pod that is deleted midway runs again', async () => {
    assert.equal(forge.git('slow', 'show', 'sbx/slow:gate'), 'second try');
    const pods = await podsOf(SLOW);
    assert.equal(pods.length, 1);
    assert.notEqual(pods[0].metadata.name, deletedPod);
  });

  test('a task that times out leaves its report, and is not paid for twice', async () => {
    assert.equal(reportOf('stuck', 'stuck').outcome, 'timed-out');
    assert.deepEqual(forge.refs('stuck'), ['refs/heads/main', 'refs/sbx/reports/stuck']);
    assert.equal((await podsOf(STUCK)).length, 1);
  });

  test('a second Job changes nothing, and asks the model nothing', async () => {
    const state = () => [
      modelRequests().length,
      ...['shop', 'blog'].map((repo) => forge.git(repo, 'show-ref')),
    ];
    const earlier = state();
    await kubectl('apply', '-f', await exportJob('again', [fix]));
    assert.equal((await waitForJob('again')).status.succeeded, 2);
    assert.deepEqual(state(), earlier);
  });

  for (const seccompProfile of [{ type: 'RuntimeDefault' }, undefined]) {
    test(`in a default pod with ${seccompProfile?.type ?? 'no'} seccomp, doctor says what the pod lacks`, async () => {
      const name = seccompProfile ? 'filtered' : 'unfiltered';
      const spec = {
        restartPolicy: 'Never',
        automountServiceAccountToken: false,
        securityContext: { seccompProfile },
        containers: [{ name, image: IMAGE, command: ['sbx', 'doctor'], workingDir: '/tmp' }],
      };
      const pod = JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec });
      await cluster.kubectl(words('--namespace agents create -f -'), pod);
      await kubectl('wait', `pod/${name}`, '--for=jsonpath={.status.phase}=Failed', '--timeout=100s');
      const advice = await kubectl('logs', name);
      assert.match(advice, /hostUsers: false[^]*procMount: Unmasked/);
      assert.doesNotMatch(advice, /sysctl|--security-opt/);
    });
  }
});
