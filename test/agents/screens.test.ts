import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveProvider } from '@sbx/testkit';
import { AGENTS, pathWith } from '../support/agents.js';
import { eventually, GIT_INIT, openMachine, withoutProgress } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();
await serveProvider(lab, {
  hosts: [...new Set(AGENTS.map(({ host }) => host))],
  command: 'echo done > out.txt',
});
const widthOf = (screen) => Math.max(...screen.split('\n').map((line) => [...line].length));

for (const { preset, tools, env, prompt } of AGENTS) {
  test(
    `${preset} starts at its prompt, does a task, and follows resize, Ctrl-Z, fg and Ctrl-C`,
    needs('tmux', ...tools),
    async () => {
      const me = user({ 'a.txt': 'a' }, { PATH: pathWith(lab, ...tools), ...env });
      await me.host(GIT_INIT);
      const terminal = await me.terminal();
      terminal.type(`sbx run ${preset} --yolo 2>../errors`);
      await terminal.waitFor(prompt, { timeout: 90_000 });
      await sleep(500);
      terminal.type('do the task');
      await terminal.waitFor(/mock task is finished/, { timeout: 60_000 });
      assert.ok(existsSync(join(me.project, 'out.txt')));

      terminal.resize(170, 45);
      await eventually(() => widthOf(terminal.screen()) > 150, terminal.screen);

      terminal.press('C-z');
      await terminal.waitFor(/Stopped/);
      terminal.type('clear; fg; echo "status $?"');
      await eventually(
        () => prompt.test(terminal.screen()) && !/Stopped/.test(terminal.screen()),
        terminal.screen,
      );

      await eventually(async () => {
        terminal.press('C-c');
        await sleep(200);
        return /^status \d|^\$$/m.test(terminal.screen());
      }, terminal.screen);
      const afterStartLine = withoutProgress(await me.host('grep sbx: ../errors'))
        .trim()
        .split('\n')
        .slice(1);
      const isExpected = (line) =>
        /^sbx: (\d+ model requests|to resume inside the sandbox|Pi approves its own steps)/.test(line);
      assert.deepEqual(
        afterStartLine.filter((line) => !isExpected(line)),
        [],
      );
    },
  );
}
