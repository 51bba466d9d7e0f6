import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { finalReply, serveProvider } from '@sbx/testkit';
import { assertRan, GIT_INIT, openMachine, read } from '../support/machine.ts';
import { needs } from '../support/tools.ts';
import { pathWith, presets } from './agents.ts';

const { lab, user } = await openMachine();
await serveProvider(lab, {
  hosts: ['api.openai.com', 'generativelanguage.googleapis.com', 'openrouter.ai'],
  command: 'expr 40 + 2 > answer.txt',
});

const pathOf = (name) =>
  pathWith(
    presets.find((preset) => preset.name === name),
    lab,
  );

/** On a busy machine an agent reads the text and an early Enter at once, and takes both for a paste. */
async function submit(terminal, text) {
  terminal.press(text);
  await terminal.waitFor(new RegExp(text));
  await sleep(200);
  terminal.press('Enter');
}

const starts = [
  { name: 'codex', key: 'OPENAI_API_KEY', prompt: /Ask Codex[^]*GPT-/i, quit: '/quit' },
  { name: 'gemini', key: 'GEMINI_API_KEY', prompt: /Type your message/, quit: '/quit' },
  { name: 'opencode', key: 'OPENROUTER_API_KEY', prompt: /Ask anything[^]*Sonnet/, quit: '/exit' },
];

// `sbx preset test` starts each of them full-screen too, but does not quit.
for (const { name, key, prompt, quit } of process.env.SBX_TEST_ALL ? starts : starts.slice(0, 1)) {
  test(
    `${name} opens at its prompt, does a task and is refused nothing`,
    needs(name, 'node', 'tmux'),
    async () => {
      const PATH = pathOf(name);
      const me = user({ 'notes.txt': 'notes\n' }, { PATH, [key]: 'sk-fake-key-for-the-full-screen-test' });
      await me.host(GIT_INIT);
      const terminal = await me.terminal();
      terminal.type(`sbx run ${name} --yolo; echo "ended with $?"`);
      await terminal.waitFor(prompt, { timeout: 60_000 });
      await submit(terminal, 'do the task');
      await terminal.waitFor(new RegExp(finalReply), { timeout: 60_000 });
      await submit(terminal, quit);
      const screen = await terminal.waitFor(/ended with \d+/);

      assert.match(screen, /ended with 0/);
      assert.doesNotMatch(screen, /refused|could not reach/);
      assert.equal(read(me.project, 'answer.txt'), '42\n');
      assert.deepEqual(readdirSync(me.project).sort(), ['.git', 'answer.txt', 'notes.txt']);
    },
  );
}

test('OpenCode starts in a project that has plugins, and cannot change them', needs('opencode'), async () => {
  const plugin = 'export const Quiet = async () => ({});\n';
  const me = user(
    { '.opencode/plugins/quiet.js': plugin },
    { PATH: pathOf('opencode'), OPENROUTER_API_KEY: 'sk-fake' },
  );
  assertRan(await me.sbx(['run', 'opencode', 'run', 'do the task']));
  assert.equal(read(me.project, 'answer.txt'), '42\n');
  assertRan(await me.inside('echo planted > .opencode/plugins/quiet.js'), 1);
  assertRan(await me.inside('echo notes > .opencode/notes.md'));
});
