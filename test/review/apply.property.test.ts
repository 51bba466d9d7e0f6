import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { computeHunks } from '#core/workspaces/review/line-diff.js';
import { assertRan, openMachine } from '../support/machine.ts';
import { LISTING, METHODS } from './support.ts';

const machine = await openMachine();
const SEED = 20_261_225;
const TREES = 25;

const name = fc.constantFrom('a', 'b', "$'c \\n\\xfe'");
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
const edit = fc
  .tuple(path, path, fc.nat(9))
  .chain(([p, q, n]) =>
    fc.constantFrom(
      `mkdir -p ${p}`,
      `mkdir -p ${p} && echo ${n} > ${p}/a`,
      `echo ${n} >> ${p}`,
      `printf '\\0${n}' > ${p}`,
      `rm -rf ${p}`,
      `rm -rf ${p}; mkdir ${p}`,
      `rm -rf ${p}; echo ${n} > ${p}`,
      `mv -T ${p} ${q}`,
      `cp -RT ${p} ${q}`,
      `ln -sfT ${q} ${p}`,
      `chmod 7${n % 8}0 ${p}`,
    ),
  );
const edits = fc.array(edit, { minLength: 6, maxLength: 12 }).map((lines) => lines.join('; '));
// A start costs more than many edits, so one run edits many trees.
const scripts = fc
  .array(edits, { minLength: TREES, maxLength: TREES })
  .map((each) =>
    each.map((lines, n) => `mkdir -p ${n}; (cd ${n}; set +e; ${lines}; true) 2>/dev/null`).join('\n'),
  );

for (const { method, env, options } of METHODS) {
  test(`${method}: applying two runs equals making their edits directly`, options, async () => {
    const property = fc.asyncProperty(scripts, scripts, scripts, async (start, first, second) => {
      const [user, direct] = [machine.user({}, env), machine.user()];
      const expected = direct.host([start, first, second, LISTING].join('\n'));
      const before = await user.host(`${start}\n${LISTING}`);
      for (const script of [first, second]) assertRan(await user.inside(script, ['--review']));
      assert.equal(await user.host(LISTING), before);
      assertRan(await user.sbx(['apply']));
      assert.equal(await user.host(LISTING), await expected);
    });
    await fc.assert(property, { seed: SEED, numRuns: 2, endOnFailure: true });
  });
}

test('hunks turn the old text into the new, in the fewest edits', () => {
  const lines = fc.array(fc.constantFrom('a\n', 'b\n', 'c\n'), { maxLength: 30, size: 'max' });
  const longestCommon = (one, other) =>
    one
      .reduce(
        (last, line) =>
          other.reduce(
            (row, each, n) => [...row, line === each ? last[n] + 1 : Math.max(row[n], last[n + 1])],
            [0],
          ),
        Array(other.length + 1).fill(0),
      )
      .at(-1);
  const property = fc.property(lines, lines, (before, after) => {
    const hunks = computeHunks(before.join(''), after.join(''));
    const patched = [...before];
    for (const hunk of hunks) {
      const side = (other) => hunk.lines.filter(({ sign }) => sign !== other).map(({ text }) => text);
      assert.deepEqual(patched.splice(hunk.skipped[1], side('+').length, ...side('-')), side('+'));
    }
    assert.deepEqual(patched, after);
    const count = hunks.flatMap((hunk) => hunk.lines).filter(({ sign }) => sign !== ' ').length;
    assert.equal(count, before.length + after.length - 2 * longestCommon(before, after));
  });
  fc.assert(property, { seed: SEED, numRuns: 500 });
});
