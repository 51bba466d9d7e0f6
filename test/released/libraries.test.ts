// The libraries' exports and types, and the JSON Schemas, may only grow.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { checkout, read, write } from '../support/machine.js';
import { needsRelease, release } from '../support/release.js';

const options = needsRelease();
const LIBRARIES = ['egress', 'core', 'testkit'];
const typesOf = (tree, name) => join(tree, 'packages', name, 'dist/types');

/** What the compiler says of some lines that can use `Lost` and `NewlyRequired`. */
function compile(lines) {
  const folder = mkdtempSync(join(tmpdir(), 'sbx-types-'));
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    noErrorTruncation: true,
    module: 'nodenext',
    types: ['node'],
    typeRoots: [join(checkout, 'node_modules/@types')],
  };
  write(folder, {
    'tsconfig.json': JSON.stringify({ compilerOptions }),
    'check.mts': [
      `import type { Lost, NewlyRequired } from '${import.meta.dirname}/lost-types.js';`,
      'type Nothing<T extends never> = T;',
      ...lines.map((line, index) =>
        line.startsWith('import') ? line : `type T${index} = Nothing<${line}>;`,
      ),
    ].join('\n'),
  });
  const { stdout, stderr } = spawnSync(join(checkout, 'node_modules/.bin/tsc'), ['-p', folder], {
    encoding: 'utf8',
  });
  rmSync(folder, { recursive: true });
  return stdout + stderr;
}

/** The types that a declaration file exports by name, through `export *` too. */
function exportedTypes(folder, file = 'index') {
  const text = read(folder, `${file}.d.ts`);
  const listed = [...text.matchAll(/^export (type )?\{([^}]*)\}/gm)].flatMap(([, allTypes, names]) =>
    allTypes ? names.match(/\w+/g) : (names.match(/(?<=type )\w+/g) ?? []),
  );
  const passedOn = [...text.matchAll(/^export \* from '(.*)\.js'/gm)].flatMap(([, next]) =>
    exportedTypes(folder, next),
  );
  return [...listed, ...(text.match(/(?<=^export (?:interface|type) )\w+/gm) ?? []), ...passedOn];
}

for (const name of LIBRARIES) {
  test(`@sbx/${name} keeps its exports and their types`, options, async () => {
    const [old, now] = await Promise.all(
      [release, checkout].map((tree) => import(join(tree, 'packages', name, 'dist/index.js'))),
    );
    for (const key of Object.keys(old)) assert.equal(typeof now[key], typeof old[key], key);
    const [oldEntries, entries] = [release, checkout].map(
      (tree) => JSON.parse(read(tree, 'packages', name, 'package.json')).exports,
    );
    for (const entry of Object.keys(oldEntries)) assert.ok(entries[entry], entry);

    const types = exportedTypes(typesOf(release, name));
    assert.ok(types.length > 5);
    const complaints = compile([
      `import type * as Old from '${typesOf(release, name)}/index.js';`,
      `import type * as New from '${typesOf(checkout, name)}/index.js';`,
      ...Object.keys(old).map((key) => `Lost<typeof Old.${key}, typeof New.${key}, '${key}'>`),
      ...types.map((type) => `Lost<Old.${type}, New.${type}, '${type}'>`),
      ...types
        .filter((type) => /(Options|Settings|Secret)$/.test(type))
        .map((type) => `NewlyRequired<Old.${type}, New.${type}>`),
    ]);
    assert.equal(complaints, '');
  });
}

test('the comparison of types sees what is lost, and lets a type grow', () => {
  const old = "{ a?: { b: 'x' | 'y' }[]; f(o: { c?: number }): Promise<{ d: 1 }> }";
  const grown = "{ a?: { b: 'x' | 'y' | 'z'; e: 1 }[]; f(o: { c?: number; g?: 1 }): Promise<{ d: 1 }> }";
  assert.equal(compile([`Lost<${old}, ${grown}, 'T'>`]), '');
  const complaints = compile([
    `Lost<${old}, { a?: { b: 'x' }[]; f(o: { g?: 1 }): Promise<{ e: 1 }> }, 'T'>`,
    'NewlyRequired<{ a?: 1 }, { a: 1 }>',
  ]);
  for (const path of ['"T.a[].b"', '"T.f(parameter).c"', '"T.f().d"', '"a"']) {
    assert.ok(complaints.includes(path), `${path}\n${complaints}`);
  }
});

/** Each key, type and choice that a schema accepts, and the keys that each form of an object requires, by path. */
function termsOf(schema, path = '', terms = { accepted: new Set(), forms: [] }) {
  const {
    properties = {},
    required = [],
    items,
    additionalProperties,
    anyOf = [],
    oneOf = [],
    allOf = [],
  } = schema;
  for (const choice of [schema.type, schema.enum, schema.const].flat()) {
    if (choice !== undefined) terms.accepted.add(`${path}: ${choice}`);
  }
  if (schema.type === 'object') terms.forms.push({ path, required });
  for (const [key, inner] of Object.entries(properties)) {
    terms.accepted.add(`${path}.${key}`);
    termsOf(inner, `${path}.${key}`, terms);
  }
  for (const inner of [items ?? []].flat()) termsOf(inner, `${path}[]`, terms);
  if (typeof additionalProperties === 'object') termsOf(additionalProperties, `${path}.*`, terms);
  for (const inner of [...anyOf, ...oneOf, ...allOf]) termsOf(inner, path, terms);
  if (schema.type === 'string' && !schema.enum) terms.accepted.add(`${path}: any text`);
  return terms;
}

for (const name of ['config', 'preset']) {
  test(`the ${name} schema accepts all that it did`, options, () => {
    const [old, now] = [release, checkout].map((tree) =>
      termsOf(JSON.parse(read(tree, `packages/core/dist/${name}.schema.json`))),
    );
    assert.ok(old.accepted.size > 50);
    const isAccepted = (term) =>
      now.accepted.has(term) ||
      now.accepted.has(term.replace(/: (?!array|object|boolean|number|integer).*/, ': any text'));
    assert.deepEqual(
      [...old.accepted].filter((term) => !isAccepted(term)),
      [],
      'no longer accepted',
    );
    const isStillEnough = (form) =>
      now.forms.some(
        ({ path, required }) => path === form.path && required.every((key) => form.required.includes(key)),
      );
    assert.deepEqual(
      old.forms.filter((form) => !isStillEnough(form)),
      [],
      'more is required',
    );
  });
}
