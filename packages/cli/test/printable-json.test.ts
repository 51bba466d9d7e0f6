import assert from 'node:assert/strict';
import { test } from 'node:test';
import { printableJson } from '../src/commands/printable-json.ts';

test('what a terminal acts on is escaped, and all text survives being printed', () => {
  // The second half of U+1F4DD, by itself, stands for a byte of a file name.
  const value = { text: 'é \u{1f4dd} \udcdd \x1b \x9b \u202e\n' };
  const printed = Buffer.from(printableJson(value, 2)).toString();
  assert.equal(printed, '{\n  "text": "é \u{1f4dd} \\udcdd \\u001b \\u009b \\u202e\\n"\n}');
  assert.deepEqual(JSON.parse(printed), value);
});
