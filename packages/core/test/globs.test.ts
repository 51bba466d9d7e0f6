import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import picomatch from 'picomatch';
import { compileMatcher } from '../src/project/glob-matcher.js';

const joined = (pieces, maxLength, separator = '') =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength }).map((parts) => parts.join(separator));

test('a glob matches what picomatch matches', () => {
  const pieces = [
    'a',
    'b',
    '.a',
    'é',
    '*',
    '**',
    '?',
    '[ab]',
    '[^a]',
    '{a,b*}',
    '@(a|b)',
    '+(a)',
    '(a)',
    '[',
    ' ',
    '$',
    '\\*',
  ];
  const globs = fc.array(joined(pieces, 3), { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
  const paths = joined(['a', 'b', 'ab', 'aa', '.a', 'b.a', 'é', '(', '[', 'a b', '*', '$'], 3, '/');
  let matched = 0;
  fc.assert(
    fc.property(globs, fc.array(paths, { minLength: 20, maxLength: 20 }), (glob, some) => {
      const expected = some.filter((path) => picomatch(glob, { dot: true, nonegate: true })(path));
      matched += expected.length;
      assert.deepEqual(some.filter(compileMatcher(glob)), expected);
    }),
    { seed: 20_261_226, numRuns: 600 },
  );
  assert.ok(matched > 200, `only ${matched} paths matched`);
});

test('globs that would make a backtracking engine run for years are answered', () => {
  const name = 'a'.repeat(250);
  for (const glob of [`${'*a'.repeat(30)}*b`, `${'{a,aa,*}'.repeat(30)}b`, `${'+(a)'.repeat(30)}b`]) {
    assert.deepEqual([name, `${name}b`].map(compileMatcher(glob)), [false, true], glob);
  }
  const deep = 'a/'.repeat(200);
  assert.deepEqual([`${deep}a`, `${deep}b`].map(compileMatcher(`${'**/a/'.repeat(30)}b`)), [false, true]);
});

test('a line break in a folder name does not hide its files from a glob', () => {
  assert.ok(compileMatcher('**/*.db')('a\nb/c.db'));
});

test('an unclosed parenthesis stands for itself', () => {
  assert.deepEqual(['(a/b', 'a/b'].map(compileMatcher('(a/*')), [true, false]);
});

test('names in any script match, with and without wildcards', () => {
  for (const name of ['é', '数据', '😀 a', '9.00\u202fAM']) {
    for (const glob of [`${name}*`, `**/${name}.png`]) assert.ok(compileMatcher(glob)(`${name}.png`), glob);
  }
});

test('a negated group is refused by name', () => {
  assert.throws(
    () => compileMatcher('data/!(open)'),
    /"data\/!\(open\)" is not a supported pattern.*--reveal/,
  );
});
