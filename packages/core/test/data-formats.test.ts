import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { MalformedDataError, parseDataText, stringifyData } from '../src/text/data-formats.js';

const FORMATS = ['json', 'toml', 'yaml'] as const;
const SEEDED = { seed: 13, numRuns: 150 };

test('what is written is read back, in each format', async () => {
  const { table } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.string(),
      fc.integer(),
      fc.boolean(),
      fc.array(tie('value')),
      tie('table'),
    ),
    table: fc.dictionary(fc.string(), tie('value'), { maxKeys: 4, noNullPrototype: true }),
  }));
  await fc.assert(
    fc.asyncProperty(table, fc.constantFrom(...FORMATS), fc.boolean(), async (data, format, exact) => {
      assert.deepEqual(await parseDataText(await stringifyData(data, format), format, { exact }), data);
    }),
    SEEDED,
  );
});

test('any text gives data or an error with a line', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'{}[]:=,"\'#/*&!-<|\n a1') });
  await fc.assert(
    fc.asyncProperty(text, fc.constantFrom(...FORMATS), async (source, format) => {
      await parseDataText(source, format, { exact: true }).catch((error) => {
        assert.ok(error instanceof MalformedDataError && error.line >= 1, error);
      });
    }),
    { ...SEEDED, numRuns: 1000 },
  );
});

test('comments, trailing commas, a byte order mark and CRLF change nothing', async () => {
  const texts = { json: '// c\n{"a": [1,], /* d */}\n', toml: '# c\na = [1,]\n', yaml: '# c\na:\n  - 1\n' };
  for (const format of FORMATS) {
    const saved = `\ufeff${texts[format].replaceAll('\n', '\r\n')}`;
    assert.deepEqual(await parseDataText(saved, format), { a: [1] }, format);
    assert.deepEqual(await parseDataText('\n', format), {}, format);
  }
});

test('an error gives the line and quotes nothing of it', async () => {
  for (const [format, text] of [
    ['json', '{\n"a": hunter2\n}'],
    ['toml', 'a = 1\nb = hunter2\n'],
    ['yaml', 'a: 1\nb: *hunter2\n'],
    ['yaml', 'a: 1\nb: &hunter2 [*hunter2]\n'],
    ['yaml', 'a: 1\nb: c: hunter2\n'],
  ] as const) {
    await assert.rejects(parseDataText(text, format), (error: Error) => {
      assert.match(error.message, /^line 2 is not valid/);
      assert.doesNotMatch(error.message, /hunter/);
      return true;
    });
  }
});

test('an exact reading is written back with the same types', async () => {
  for (const [format, text] of [
    ['toml', 'a = 1.0\nb = 1\nc = 9007199254740993\nd = 2024-01-02\ne = inf\n'],
    ['yaml', 'a: 1.0\nb: no\nc: "no"\nd: 0755\ne: 2024-01-02\nf: 9007199254740993\n'],
  ] as const) {
    assert.equal(await stringifyData(await parseDataText(text, format, { exact: true }), format), text);
  }
});
