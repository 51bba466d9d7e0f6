// A quick check that the first pages' commands are well formed. walkthrough.test.ts runs them.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { settingsOf } from '../../packages/core/src/command/options.ts';
import { namesOf } from '../../packages/core/src/internal/preset.ts';
import { readBundledPresets } from '../../scripts/bundled-presets.ts';
import { buildCommandTree } from '../../scripts/docs/command-tree.ts';
import { checkout, read } from '../support/machine.js';
import { commandsIn } from './pages.js';

const PAGES = ['README.md', 'docs/getting-started.md', 'docs/upgrading.md', 'packages/cli/README.md'];
const presets = readBundledPresets().flatMap(({ preset }) => namesOf(preset));
const { scripts } = JSON.parse(read(checkout, 'package.json'));
const program = await buildCommandTree();
const isSbx = (line) => /^(scripts\/)?sbx /.test(line);

/** Throws if sbx would not know the command, an option, a value or the preset. */
function checkSbxLine(line) {
  // xargs splits as a shell does, and expands nothing.
  const [, ...words] = execFileSync('xargs', ['-n1', 'echo'], { input: line, encoding: 'utf8' })
    .trimEnd()
    .split('\n');
  let command = program;
  while (command.commands.length > 0) {
    const name = words.shift();
    command = command.commands.find((each) => each.name() === name);
    assert.ok(command, `${line}: no command ${name}`);
  }
  const own = words.includes('--') ? words.slice(0, words.indexOf('--')) : words;
  command.saveStateBeforeParse();
  const { operands, unknown } = command.parseOptions(own);
  const parsed = command.opts();
  command.restoreStateBeforeParse();
  assert.deepEqual(unknown, [], `${line}: unknown option`);
  settingsOf({ opts: () => parsed }, { cwd: '/project', home: '/home/me' });
  const required = command.registeredArguments.filter((argument) => argument.required);
  assert.ok(operands.length >= required.length, `${line}: missing argument`);
  if (operands.length > 0 && /^(\[options\] )?[<[]preset/.test(command.usage())) {
    assert.ok(presets.includes(operands[0]), `${line}: no preset ${operands[0]}`);
  }
}

test('the check notices a wrong command, option, value or preset', () => {
  assert.throws(() => checkSbxLine('sbx state lists'), /no command lists/);
  assert.throws(() => checkSbxLine('sbx run crush --yodel'), /unknown option/);
  assert.throws(() => checkSbxLine('sbx run crush --git pull'), /pull/);
  assert.throws(() => checkSbxLine('sbx login'), /missing argument/);
  assert.throws(() => checkSbxLine('sbx login clod'), /no preset clod/);
});

for (const page of PAGES) {
  test(`the commands in ${page} are valid`, () => {
    const lines = commandsIn(page);
    assert.ok(lines.some(isSbx));
    for (const line of lines) {
      execFileSync('bash', ['-n'], { input: line });
      if (isSbx(line)) checkSbxLine(line);
      const script = /^npm (?:run (\S+)|(test))/.exec(line);
      if (script) assert.ok((script[1] ?? script[2]) in scripts, line);
    }
  });
}
