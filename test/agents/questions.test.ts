import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveProvider } from '@sbx/testkit';
import { AGENTS, pathWith } from '../support/agents.js';
import { eventually, GIT_INIT, openMachine, read } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();
await lab.serve('docs.test');
await serveProvider(lab, { hosts: [...new Set(AGENTS.map(({ host }) => host))], command: 'sh fetch.sh' });
const FETCH = 'touch waiting; until [ -e go ]; do sleep 0.05; done; curl -sS https://docs.test >out.txt 2>&1';
// tmux does not speak the kitty protocol, so the test sends what such a terminal would.
const KEYS = { crush: '\x1b[121;5u', pi: '\x1b[116;5u', 'claude-code': 'C-y', copilot: 'C-t' };
const chosen = AGENTS.filter(({ preset }) => process.env.SBX_TEST_ALL || preset === 'claude-code');

for (const { preset, tools, env, prompt } of chosen) {
  test(
    `a question over ${preset} is answered in place, and leaves its screen and typing whole`,
    needs('tmux', ...tools),
    async () => {
      const me = user({ 'fetch.sh': FETCH }, { PATH: pathWith(lab, ...tools), ...env });
      await me.host(GIT_INIT);
      const terminal = await me.terminal();
      terminal.type(`sbx run ${preset} --yolo`);
      await terminal.waitFor(prompt, { timeout: 90_000 });
      await sleep(500);
      terminal.type('do the task');
      await me.host('until [ -e waiting ]; do sleep 0.05; done');
      terminal.press('half-typed');
      await terminal.waitFor(/half-typed/);
      await me.host('touch go');
      await terminal.waitFor(/sbx: allow docs.test:443\?\n.*Ctrl-Y.*$/);
      await sleep(1000);
      terminal.press(KEYS[preset]);
      await terminal.waitFor(/mock task is finished/, { timeout: 60_000 });
      assert.equal(read(me.project, 'out.txt'), 'hello from docs.test');
      terminal.press('-and-more');
      const isWhole = (screen) => /half-typed-and-more/.test(screen) && !/Ctrl-Y|sbx: allow/.test(screen);
      await eventually(() => isWhole(terminal.screen()), terminal.screen);
      terminal.press('C-u');
      // Some agents show their hints only beside an empty prompt.
      await terminal.waitFor(prompt);
      await eventually(async () => {
        terminal.press('C-c');
        await sleep(200);
        return /^\$$/m.test(terminal.screen());
      }, terminal.screen);
    },
  );
}
