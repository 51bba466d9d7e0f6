import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertRan, openMachine, write } from '../support/machine.ts';
import { needs, toolBin } from '../support/tools.ts';

const { lab, user } = await openMachine();
const env = { OPENAI_API_KEY: 'sk-fake-key', PATH: `${toolBin('crush')}:${lab.env.PATH}` };

test("Crush lists the user's commands and the project's", needs('crush', 'tmux'), async () => {
  const me = user({ '.crush/commands/ship.md': 'Ship it.' }, env);
  write(me.home, { '.config/crush/commands/tidy.md': 'Tidy up.' });
  const terminal = await me.terminal();
  terminal.type('sbx run crush');
  await terminal.waitFor(/ctrl\+p/);
  terminal.press('C-p');
  await terminal.waitFor(/Commands/);
  terminal.press('Tab');
  await terminal.waitFor(/project:ship/);
  await terminal.waitFor(/user:tidy/);
});

test("--yolo is kept from Crush's aliases of subcommands", needs('crush'), async () => {
  const result = await user({}, env).sbx(['run', 'crush', '--yolo', '--', 'auth', '--help']);
  assert.match(assertRan(result), /login/i);
});
