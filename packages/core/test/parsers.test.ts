import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import fc from 'fast-check';
import { addRunOptions } from '../src/command/run-definition.js';
import { newCommand } from '../src/command/options.js';
import { splitLine } from '../src/command/split.js';
import { SbxError } from '../src/text/errors.js';
import { mergeSettings, unmergeSettings } from '../src/home/json.js';
import { keepSettings } from '../src/project/git-config.js';
import { checkSettings } from '../src/settings/check.js';
import { settingKeys } from '../src/settings/definitions.js';
import { parseData } from '../src/text/document.js';
import { parseRuleList } from '../src/settings/rule-list.js';
import { decodeText } from '../src/host/text-file.js';
import { readDuration } from '../src/settings/values.js';
import { printable, shellWord } from '../src/text/printable.js';

const holds = (numRuns, ...property) => fc.assert(fc.property(...property), { seed: 20_261_225, numRuns });
const anyText = fc.string({ unit: 'binary' });
const from = (...pieces) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((parts) => parts.join(''));

function readsOrExplains(read) {
  try {
    read();
  } catch (error) {
    assert.ok(error instanceof SbxError, error);
    assert.equal(printable(error.message), error.message);
  }
}

test("whatever follows -- is the agent's, unchanged", () => {
  const command = addRunOptions(newCommand('run'));
  holds(300, fc.array(fc.oneof(anyText, fc.constantFrom('--', '--allow', '--help'))), (rest) => {
    assert.deepEqual(splitLine(['agent', '--allow', 'a.test', '--', ...rest], command), {
      options: ['--allow', 'a.test'],
      preset: 'agent',
      rest,
    });
  });
});

test('any setting is accepted, or refused in one printable line', () => {
  const context = { base: '/', home: '/home', locate: () => 'here' };
  holds(
    3000,
    fc.constantFrom(...settingKeys(), '__proto__', 'constructor'),
    fc.oneof(anyText, fc.jsonValue()),
    (key, value) => readsOrExplains(() => checkSettings({ [key]: value }, context)),
  );
});

test('any config or rule list is read, or refused in one printable line', () => {
  const yamlish = from(
    'a',
    ': ',
    '\n',
    '  ',
    '- ',
    '[',
    ']',
    '{',
    '}',
    '*x',
    '&x ',
    '"',
    '#',
    '!!js/function ',
    '<<',
    '\x1b',
    '---',
    '.test',
  );
  holds(2000, fc.oneof(yamlish, anyText), (text) => {
    readsOrExplains(() => parseData(text, 'file'));
    readsOrExplains(() => parseRuleList(text, 'file'));
  });
});

test('text decodes the same from UTF-8 and UTF-16, with any line ending', () => {
  holds(300, from('a', 'é', '日', '😀', ' ', '\n'), fc.constantFrom('\n', '\r\n', '\r'), (text, ending) => {
    const saved = `\ufeff${text.replaceAll('\n', ending)}`;
    for (const bytes of [
      Buffer.from(saved),
      Buffer.from(saved, 'utf16le'),
      Buffer.from(saved, 'utf16le').swap16(),
    ]) {
      assert.equal(decodeText(bytes), text);
    }
  });
});

test('a duration is the sum of its parts', () => {
  holds(300, fc.nat(23), fc.nat(59), fc.integer({ min: 1, max: 999 }), (hours, minutes, ms) => {
    assert.equal(readDuration(`${hours}h ${minutes}m${ms}ms`), hours * 3_600_000 + minutes * 60_000 + ms);
  });
});

test('a shell reads a quoted word back as it was', () => {
  holds(
    10,
    fc.array(from('a', ' ', "'", '"', '$(x)', '`', '\\', '*', ';', '~', '!'), {
      minLength: 20,
      maxLength: 20,
    }),
    (words) => {
      const echoed = execFileSync('sh', ['-c', `printf '%s\\0' ${words.map(shellWord).join(' ')}`], {
        encoding: 'utf8',
      });
      assert.deepEqual(echoed.split('\0').slice(0, -1), words);
    },
  );
});

test('git finds no setting in a filtered config that the filter did not keep', () => {
  const pieces = [
    '[core]',
    '[user]',
    '[core "x"]',
    '[Core]',
    '\n',
    '\n',
    '\n',
    '\r',
    '\\',
    ' ',
    '"',
    '#',
    ';',
    'name = a',
    'fsmonitor = b',
    'pager',
    '=',
    '\ufeff',
  ];
  holds(400, from(...pieces), (text) => {
    const kept = keepSettings(`[user]\n${text}\n`, ({ key }) => key === 'user.name');
    const listed = execFileSync('sh', ['-c', 'git config --file - --name-only --list 2>/dev/null; true'], {
      input: kept,
      encoding: 'utf8',
    });
    assert.deepEqual(
      listed.split('\n').filter((key) => !['', 'user.name'].includes(key)),
      [],
      JSON.stringify(kept),
    );
  });
});

test('merging settings is repeatable, and can be taken back', () => {
  const settings = (prefix) =>
    fc.dictionary(
      fc.constantFrom(`${prefix}1`, `${prefix}2`),
      fc.oneof(fc.string(), fc.array(fc.nat()), fc.record({ inner: fc.nat() })),
      { noNullPrototype: true },
    );
  const plain = (value) => JSON.parse(JSON.stringify(value ?? {}));
  holds(300, settings('own'), settings('added'), (own, added) => {
    const merged = mergeSettings(own, added);
    assert.deepEqual(plain(mergeSettings(merged, added)), plain(merged));
    assert.deepEqual(plain(unmergeSettings(merged, added)), plain(own));
  });
});
