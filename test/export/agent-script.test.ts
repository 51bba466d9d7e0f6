import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { agentScript } from '../../packages/cli/src/commands/export/container/scripts.js';
import { openMachine, write } from '../support/machine.js';

const { user } = await openMachine();

test("an export's agent script keeps the yolo flag when an option's value equals a subcommand", async () => {
  const preset = {
    command: 'echo',
    arguments: { yolo: ['--yolo'], noYolo: ['run'], valueOptions: ['--cwd'] },
  };
  const me = user();
  write(me.home, { agent: agentScript(preset, { yolo: true, providerArguments: [] }, {}) });
  const start = (words) => me.host(`${join(me.home, 'agent')} ${words}`);
  assert.equal(await start('--cwd run'), '--yolo --cwd run\n');
  assert.equal(await start('--cwd a run'), '--cwd a run\n');
});
