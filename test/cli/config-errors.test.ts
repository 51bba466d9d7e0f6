import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertRan, openMachine } from '../support/machine.js';

const { user } = await openMachine();

test('an error gives the file, line, key and a suggestion (pitfall 20)', async () => {
  const bomb = Array.from(
    { length: 9 },
    (_, level) => `k${level + 1}: &k${level + 1} [${Array(9).fill(`*k${level}`)}]`,
  ).join('\n');
  const envWith = (count) => `env:\n${Array.from({ length: count }, (_, n) => ` A${n}: x\n`).join('')}`;
  const cases = [
    ['quiet: true\nalow: [a.test]', /:2: alow: no such key\. Did you mean allow\?/],
    ['presets:\n  pi:\n    deny:\n      - a.test\n      - "a b!"', /:5: presets\.pi\.deny: .*"a b!"/],
    ['quiet: maybe', /:1: quiet: "maybe" is not true or false/],
    ['deny:\n  - *.a.test', /:2: put quotes around "\*\.a\.test"/],
    ['deny: [a.test\nquiet: true', /:2: /],
    ['deny: a.test\ndeny: b.test', /:2: Map keys must be unique/],
    ['- a.test', /:1: expected keys with values/],
    ['version: 2', /:1: version: this sbx reads version 1/],
    [`# ${'x'.repeat(1_100_000)}`, /over the limit of 1 MB/],
    [`k0: &k0 x\n${bomb}`, /aliases expand past the limit/],
    ['['.repeat(200_000), /:1: it nests past the limit of 64 levels/],
    ['- '.repeat(200_000), /:1: it nests past the limit of 64 levels/],
    [envWith(1001), /:1: env: 1001 entries are over the limit of 1000/],
    [envWith(80_000), /:500\d: a map is over the limit of 5000 keys/],
    [`hide: ${'a'.repeat(1001)}`, /:1: hide: .* over the limit of 1000 characters/],
    [Buffer.from('quiet: true', 'utf16le'), /:1: .*UTF-16 without a byte order mark.* Save it as UTF-8/],
    [Buffer.from('quiet: true\nhide: café', 'latin1'), /:2: .*not valid UTF-8.* Save it as UTF-8/],
    ['// a note\nquiet: true', /:1: .*In YAML, write #/],
    ['```yaml\nquiet: true\n```', /Remove the ``` lines/],
    ['deny: &loop [*loop]', /aliases expand past the limit/],
  ];
  for (const [config, message] of cases) {
    const result = await user({ '.sbxrc.yaml': config }).inside('true');
    assertRan(result, 125);
    assert.match(result.stderr, /^sbx: "?\S+\.sbxrc\.yaml[^\n]+\n$/);
    assert.match(result.stderr, message);
  }
});

test('a config that is a pipe or a dangling link is refused, not skipped', async () => {
  for (const make of ['mkfifo .sbxrc', 'ln -s gone .sbxrc']) {
    const me = user();
    await me.host(make);
    const result = await me.inside('true');
    assertRan(result, 125);
    assert.match(result.stderr, /\.sbxrc" (is not a regular file|does not exist)/);
  }
});
