import assert from 'node:assert/strict';
import { test } from 'node:test';
import { INSIDE, INTERNAL, OWN, READ } from '../../scripts/docs/variables.ts';
import { checkout, read } from '../support/machine.js';
import { listFiles } from './pages.js';

const source = listFiles('packages/*/src/*', 'packages/*/bin/*', 'scripts/sbx')
  .map((file) => read(checkout, file))
  .join('\n');
const listed = [...OWN, ...READ, ...INSIDE, ...INTERNAL].flatMap(([names]) => names.split(' '));
const findAll = (pattern) => [...source.matchAll(pattern)].map((match) => match[1]);
const unlisted = (names) => [...new Set(names)].filter((name) => !listed.includes(name));
const ADVICE = 'Add it to scripts/docs/variables.ts, and run: npm run generate';

test("the table of variables has each of sbx's own", () => {
  const names = findAll(/\b(SBX_[A-Z][A-Z_]*)/g).map((name) => name.replace(/_$/, '_*'));
  assert.ok(names.includes('SBX_RUN'));
  assert.deepEqual(unlisted(names), [], ADVICE);
});

test('the table has each variable that the source reads by name', () => {
  const asFields = findAll(/(?:[eE]nvironment|process\.env)\.([A-Z][A-Z_]+)\b/g);
  const unpacked = findAll(/\{([^{}]+)\} = (?:host\.environment|environment|process\.env);/g).flatMap(
    (names) => names.match(/\b[A-Z][A-Z_]+\b/g) ?? [],
  );
  assert.ok(asFields.includes('PAGER') && unpacked.includes('GH_HOST'));
  assert.deepEqual(unlisted([...asFields, ...unpacked]), [], ADVICE);
});

test('the table has no variable that the source lacks', () => {
  // The names of the locale's variables are put together.
  const isInSource = (name) => name.startsWith('LC_') || source.includes(name.replace('*', ''));
  assert.deepEqual(
    listed.filter((name) => !isInSource(name)),
    [],
  );
});
