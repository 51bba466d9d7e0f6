import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { findPipSetting } from '../src/software/pip-config.js';

const folder = mkdtempSync(join(tmpdir(), 'sbx-pip-'));
after(() => rmSync(folder, { recursive: true }));

function read(name, ...texts) {
  const files = texts.map((_, index) => join(folder, `${index}.conf`));
  files.forEach((file, index) => writeFileSync(file, texts[index]));
  return findPipSetting(name, [undefined, join(folder, 'missing'), ...files]);
}

// prettier-ignore
const CASES = [
  ['continued lines with CRLF', '[global]\r\nextra-index-url =\r\n  https://a\r\n  https://b\r\n', 'https://a\nhttps://b'],
  ['an index that is commented out', '[global]\nextra-index-url = https://a\n  # https://old\n\n  https://b\n', 'https://a\nhttps://b'],
  ['indented names', '[global]\n  extra-index-url = https://a\n  proxy = http://proxy\n', 'https://a'],
  ["another command's section", '[download]\nextra-index-url = https://a\n', undefined],
  ['[install] over [global]', '[global]\nextra-index-url = https://a\n[install]\nextra-index-url = https://b\n', 'https://b'],
  ['a byte order mark and other spellings', '\ufeff[global]\nExtra_Index_URL: https://me:a;b=c@a\n', 'https://me:a;b=c@a'],
];

for (const [what, text, expected] of CASES) {
  test(`pip.conf: ${what}`, () => assert.equal(read('extra-index-url', text), expected));
}

test('the first file wins within a section, and [install] over all files', () => {
  const conf = (section, url) => `[${section}]\nindex-url = ${url}\n`;
  assert.equal(read('index-url', conf('global', 'https://a'), conf('global', 'https://b')), 'https://a');
  assert.equal(read('index-url', conf('global', 'https://a'), conf('install', 'https://b')), 'https://b');
});

test('values come back whatever the layout', () => {
  let seed = 1;
  const pick = (choices) => choices[(seed = (seed * 48_271) % 2_147_483_647) % choices.length];
  for (let round = 0; round < 100; round++) {
    const [indent, end] = [pick(['', ' ', '\t']), pick(['\n', '\r\n'])];
    const urls = ['https://a/x=1', 'https://b:8/#c', 'http://[::1]/'].slice(pick([0, 1, 2]));
    const continued = urls.flatMap((url) => [pick(['', '# a', '  ; b = c']), `${indent}  ${url}`]);
    const lines = [
      '[global]',
      `${indent}index-url${pick(['=', ' = ', ':'])}`,
      ...continued,
      `${indent}a = b`,
    ];
    assert.equal(read('index-url', lines.join(end)), urls.join('\n'));
  }
});
