import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import fc from 'fast-check';
import { startApiServer } from '../support/api-server.js';
import { assertRan, openMachine } from '../support/machine.js';
import { needs } from '../support/tools.js';
import { containersOf, exportBatch, tasksIn } from './kubernetes-files.js';

const { lab, user } = await openMachine();
const LEVELS = ['privileged', 'baseline', 'restricted'];

describe('exports on a real API server', needs('kubernetes', 'etcd'), () => {
  let cluster;
  before(async () => {
    cluster = await startApiServer(lab);
    for (const level of LEVELS) await cluster.addNamespace(level, level);
  });

  /** Applies an export, and gives back what the server then has. */
  async function apply(batch) {
    const result = await exportBatch(user(), batch);
    assertRan(result);
    const applied = await cluster.tryKubectl([
      'apply',
      '-n',
      'privileged',
      '--validate=strict',
      '-f',
      result.file,
      '-o',
      'json',
    ]);
    const { items } = JSON.parse(assertRan(applied));
    assert.equal(applied.stderr, '');
    const [jobs, maps] = ['Job', 'ConfigMap'].map((kind) => items.filter((each) => each.kind === kind));
    return { file: result.file, jobs, maps };
  }

  test('names and prompts come back as the same text, and none is where Kubernetes expands variables', async () => {
    const anyText = fc
      .string({ unit: 'binary', minLength: 1 })
      .map((text) => `.${text.replaceAll('\0', '')}`);
    const prompts = [
      ...[
        '$(SBX_GIT_PASSWORD) $$',
        'a\n---\nkind: Pod',
        'yes',
        ' \t\r\n#x ',
        '\u0085\u2028\u2029\ufeff\x7f\ud800 \u{1f600}',
      ],
      ...fc.sample(anyText, { seed: 22, numRuns: 100 }),
    ];
    const names = ['no', '1e3', '0o7', 'null'];
    const tasks = prompts.map((prompt, index) => ({
      name: names[index] ?? `t${index}`,
      prompt,
      check: prompt,
    }));
    const { jobs, maps, file } = await apply({
      env: ['TEXT=$(HOME)'],
      memory: '1G',
      cpus: 2,
      pids: 99,
      timeout: 60,
      tasks,
    });
    const stored = tasks.map((_, index) => JSON.parse(maps[0].data[`${index}.json`]));
    assert.deepEqual(
      stored.map(({ name, prompt, check }) => ({ name, prompt, check })),
      tasks,
    );
    assert.equal(jobs[0].spec.completions, tasks.length);
    assert.doesNotMatch(JSON.stringify(jobs[0].spec), /\$/);
    assert.doesNotMatch(await cluster.kubectl(['apply', '-n', 'privileged', '-f', file]), /created/);
  });

  test('a list of over 1 MiB is split so that kubectl apply takes each part', async () => {
    const repos = Array.from({ length: 300 }, (_, index) => `https://forge.test/${index}.git`);
    const { jobs, maps } = await apply({
      tasks: [{ name: 'wide', prompt: '<a href="ü">&\n'.repeat(250), repos }],
    });
    assert.ok(maps.length > 4);
    assert.deepEqual(new Set(tasksIn(maps).map(({ repo }) => repo)), new Set(repos));
    const { sources } = jobs[0].spec.template.spec.volumes.find(({ projected }) => projected).projected;
    assert.deepEqual(
      sources.map(({ configMap }) => configMap.name),
      maps.map(({ metadata }) => metadata.name),
    );
  });

  test('Pod Security admits the pod as privileged, and refuses it otherwise for the reasons in the docs', async () => {
    const { jobs } = await apply({ tasks: [{ name: 'lint', prompt: 'Do it.' }] });
    const { spec } = jobs[0].spec.template;
    assert.deepEqual(
      [spec.hostUsers, containersOf(jobs[0]).agent.securityContext.procMount],
      [false, 'Unmasked'],
    );
    const pod = JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'task' }, spec });
    const reasons = [];
    for (const level of LEVELS) {
      const { status, stderr } = await cluster.tryKubectl(
        ['create', '-n', level, '--dry-run=server', '-f', '-'],
        pod,
      );
      reasons.push([status, ...(stderr.match(/\w+(?= \((pod or )?container)/g) ?? [])]);
    }
    assert.deepEqual(reasons, [[0], [1, 'procMount'], [1, 'procMount', 'seccompProfile']]);
  });
});
