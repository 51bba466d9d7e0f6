import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parse } from 'yaml';
import { checkout, read } from '../support/machine.ts';
import { needs, toolBin } from '../support/tools.ts';

const folder = join(checkout, '.github/workflows');
// With these two off, the verdict does not depend on what else the machine has.
const lint = (input) =>
  spawnSync(join(toolBin('actionlint'), 'actionlint'), ['-shellcheck=', '-pyflakes=', '-'], {
    input,
    encoding: 'utf8',
  });

for (const name of readdirSync(folder)) {
  test(`actionlint accepts ${name}`, needs('actionlint'), () => {
    const { status, stdout, stderr } = lint(read(folder, name));
    assert.equal(status, 0, stdout + stderr);
  });
}

test('actionlint would notice a mistake', needs('actionlint'), () => {
  const wrong = read(folder, 'newest-agents.yml').replace('matrix.preset', 'matrix.prest');
  assert.match(lint(wrong).stdout, /"prest" is not defined/);
});

test('the weekly workflow lists every preset', () => {
  const step = parse(read(folder, 'newest-agents.yml')).jobs.list.steps.at(-1);
  const cwd = join(checkout, step['working-directory']);
  const script = `GITHUB_OUTPUT=$(mktemp); ${step.run}; cat "$GITHUB_OUTPUT"; rm "$GITHUB_OUTPUT"`;
  const env = { PATH: `${join(process.execPath, '..')}:/usr/bin:/bin` };
  const { stdout } = spawnSync('bash', ['-ec', script], { cwd, env, encoding: 'utf8' });
  assert.deepEqual(JSON.parse(stdout.replace('names=', '')), readdirSync(cwd));
});
