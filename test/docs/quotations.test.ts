import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

const checkout = join(import.meta.dirname, '../..');
const read = (...path) => readFileSync(join(checkout, ...path), 'utf8');

/** The code spans in every table column of a page that has this heading. */
function quotedUnder(heading, page) {
  const tables = read('docs', page).match(/(^\|.*\n)+/gm);
  return tables.flatMap((table) => {
    const [headings, , ...rows] = table
      .trim()
      .split('\n')
      .map((row) => row.split('|'));
    const column = headings.findIndex((cell) => cell.trim() === heading);
    if (column < 0) return [];
    return rows.flatMap((row) => {
      assert.match(row[column], /`/, `${page} has a row with nothing under "${heading}": ${row[1]}`);
      return [...row[column].matchAll(/`([^`]+)`/g)].map(([, text]) => text);
    });
  });
}

test('each message on the troubleshooting page is in the source', () => {
  const lines = ['core', 'cli', 'egress']
    .map((name) => join('packages', name, 'src'))
    .flatMap((folder) =>
      readdirSync(join(checkout, folder), { recursive: true })
        .filter((name) => name.endsWith('.ts'))
        .flatMap((name) => read(folder, name).split('\n')),
    )
    .filter((line) => !/^\s*(\/\/|\/?\*)/.test(line));
  const isInSource = (message) => {
    const parts = message.split('…');
    return lines.some((line) => parts.every((part) => line.includes(part)));
  };
  const messages = quotedUnder('sbx says', 'troubleshooting.md');
  assert.ok(messages.length > 0);
  assert.deepEqual(
    messages.filter((message) => !isInSource(message)),
    [],
  );
});

test('each test that the threat model names exists', () => {
  const exists = (name) => {
    const [, owner, file] = /^(?:(\w+):)?(.*)$/.exec(name);
    const path = join(checkout, owner ? `packages/${owner}` : '', 'test', file);
    return ['', '.ts', '.test.ts', '.system.ts'].some((ending) => existsSync(path + ending));
  };
  const names = quotedUnder('Shown by', 'threat-model.md');
  assert.ok(names.length > 0);
  assert.deepEqual(
    names.filter((name) => !exists(name)),
    [],
  );
});
