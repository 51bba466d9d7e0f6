import assert from 'node:assert/strict';
import { test } from 'node:test';
import { importProblem, importsOf } from '../../../scripts/layers/rules.js';

test('the layer check sees every kind of import', () => {
  const text = `import a from 'a'; import type { B } from 'b'; export * from 'c'; export { d } from 'd';
    await import('e'); type F = import('f').F; // import 'g'`;
  assert.deepEqual(importsOf('file.ts', text), ['a', 'b', 'c', 'd', 'e', 'f']);
});

for (const [file, specifier, problem] of [
  ['core/src/plan/build.ts', '../host/files.js', undefined],
  ['core/src/plan/build.ts', './grants.js', undefined],
  ['core/src/plan/build.ts', '../run/execute.js', /run\/ is not below plan\//],
  ['core/src/home/sync.ts', '../software/mirrors.js', /not below/],
  ['core/src/workspaces/review/apply.ts', '../commit/record.js', /not below/],
  ['core/src/plan/build.ts', '../utils/misc.js', /Add the new folder/],
  ['cli/src/program.ts', '#core/internal/command.js', undefined],
  ['cli/src/program.ts', '#core/command/run.js', /#core\/internal/],
  ['testkit/src/index.ts', '../../core/src/host/files.js', /#core\/internal/],
]) {
  test(`${file} ${problem ? 'may not' : 'may'} import ${specifier}`, () => {
    const found = importProblem(`packages/${file}`, specifier);
    if (problem) assert.match(found, problem);
    else assert.equal(found, undefined);
  });
}
