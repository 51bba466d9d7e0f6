// Commands, options and the fields of each `--json` output may only grow.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { KEY, pathWith } from '../support/agents.js';
import { assertRan, checkout, eventually, GIT_INIT, openMachine } from '../support/machine.js';
import { binOf, needsRelease, release } from '../support/release.js';
import { needs } from '../support/tools.js';

const options = { ...needsRelease(), ...needs('claude') };
const { lab, user } = await openMachine();
await lab.serve('ok.test');

/** Each command, option and alias in the help, with the kind of value that it takes. */
async function wordsOf(tree, path = []) {
  const help = assertRan(await lab.run([process.execPath, binOf(tree), ...path, '--help']));
  const terms = help.split('\nExamples:')[0].match(/(?<=^ {2})\S+( \S+)*/gm);
  const words = [];
  for (const term of terms.filter((each) => !each.startsWith('help'))) {
    if (term.startsWith('-')) {
      const value = /[<[]/.exec(term)?.[0] ?? '';
      words.push(...term.match(/(?<=^| )--?[\w-]+/g).map((flag) => [...path, flag + value].join(' ')));
    } else if (path.length === 0 || help.includes('[command]')) {
      const command = [...path, term.split(/[ |]/)[0]];
      words.push(command.join(' '), ...(await wordsOf(tree, command)));
    }
  }
  return words;
}

test('every command and option is still there', options, async () => {
  const [old, now] = await Promise.all([wordsOf(release), wordsOf(checkout)]);
  for (const word of ['run --allow<', 'apply -y', 'export squid', 'preset test --json']) {
    assert.ok(old.includes(word), word);
  }
  assert.deepEqual(
    old.filter((word) => !now.includes(word)),
    [],
  );
  assertRan(await user().sbx(['run', '--no-review', '--no-yolo', '--dry-run', '--', 'true']));
});

/** The path and type of every field in a value. */
function fieldsOf(value, path) {
  if (Array.isArray(value)) {
    return [`${path}: array`, ...value.flatMap((item) => fieldsOf(item, `${path}[]`))];
  }
  if (value === null || typeof value !== 'object') {
    return [`${path}: ${value === null ? 'null' : typeof value}`];
  }
  return Object.entries(value).flatMap(([key, inner]) => fieldsOf(inner, `${path}.${key}`));
}

async function jsonFieldsOf(tree) {
  const me = user(
    { a: 'a', '.env': 'A=1', '.envrc': '' },
    { ANTHROPIC_API_KEY: KEY, PATH: pathWith(lab, 'claude') },
  );
  await me.host(`${GIT_INIT} && echo B=2 > .env`);
  const place = { cwd: me.project, env: me.env };
  const sbx = (args) => lab.run([process.execPath, binOf(tree), ...args], place);
  const printed = async (...args) => JSON.parse((await sbx([...args, '--json'])).stdout);
  const report = async (flags, script) => {
    const { stderr } = await sbx(['run', '--json', ...flags, '--', 'sh', '-c', script]);
    return JSON.parse(stderr.trim().split('\n').at(-1));
  };
  const plan = async (...args) => {
    const { home, ...rest } = await printed('run', '--dry-run', ...args);
    // What a preset writes in the home is its own data.
    return { ...rest, home: { ...home, files: [] }, policy: { ...rest.policy, homeFiles: [] } };
  };
  const commit = 'echo b > a; git -c user.name=T -c user.email=t@example.com commit -qm b a';
  const traffic = 'curl -s https://ok.test https://no.test; touch .mcp.json; echo script-shell=x > .npmrc';
  const outputs = {
    plan: await plan(
      'claude',
      '--git',
      'commit',
      '--review',
      '--publish',
      '5173',
      '--host-port',
      '5432',
      '--timeout',
      '1m',
    ),
    containerPlan: await plan('claude', '--backend', 'docker', '--memory', '1g'),
    report: await report(['--allow', 'ok.test', '--git', 'commit'], `${commit}; ${traffic}`),
    log: assertRan(await sbx(['log', '--json']))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
    reviewReport: await report(
      ['--review'],
      'echo c > a; echo d > new; mkdir .vscode; touch .vscode/tasks.json',
    ),
    diff: await printed('diff'),
    whyHost: await printed('why', 'no.test'),
    whyUrl: await printed('why', 'POST https://api.anthropic.com/v1/messages', 'claude'),
    whyPath: await printed('why', '.env'),
    doctor: await printed('doctor'),
    presets: await printed('preset', 'list'),
    preset: Object.keys(await printed('preset', 'show', 'claude')).map((key) => ({ [key]: true })),
    validate: await printed('preset', 'validate', 'claude'),
    conformance: await printed('preset', 'test', 'claude'),
  };
  const running = lab.spawn([process.execPath, binOf(tree), 'shell', 'claude'], { ...place, stdio: 'pipe' });
  outputs.ps = await eventually(async () => (await printed('ps'))[0]);
  outputs.state = await printed('state', 'list');
  running.stdin.end();
  return new Set(fieldsOf(outputs, ''));
}

test('every field of every --json output is still there, with its type', options, async () => {
  const [old, now] = await Promise.all([jsonFieldsOf(release), jsonFieldsOf(checkout)]);
  const sample = [
    '.report.commits[].ref',
    '.report.changes[].setAside[].keptAt',
    '.containerPlan.mounts[].engine',
  ];
  for (const path of sample) assert.ok(old.has(`${path}: string`), path);
  assert.deepEqual(
    [...old].filter((field) => !now.has(field)),
    [],
  );
});
