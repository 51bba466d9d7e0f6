// Records the README's picture: the real Claude Code in sbx, in a lab where the model and the web are mocks.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createLab, serveProvider, type Lab } from '@sbx/testkit';
import { KEY, pathWith } from '../../test/support/agents.js';
import { assertRan, checkout, GIT_INIT, sbxBin, write } from '../../test/support/machine.js';
import { drawFrames, type Frame } from './draw-screens.js';

const [COLUMNS, ROWS] = [104, 21];
const HOST = 'docs.example.com';
const SLOW = { timeout: 90_000 };

async function record(lab: Lab): Promise<Frame[]> {
  await lab.serve(HOST, (_, response) => response.end('POST /v2/refunds takes an order id and an amount.'));
  await serveProvider(lab, { hosts: ['api.anthropic.com'], command: `curl -sS https://${HOST}/refunds` });
  const cwd = write(join(lab.home, 'shop'), { '.env': 'TOKEN=secret\n', '.gitignore': '.env\n' });
  const bin = write(join(lab.root, 'bin'), { sbx: `#!/bin/sh\nexec '${sbxBin}' "$@"\n` });
  assertRan(await lab.run(['sh', '-c', GIT_INIT], { cwd }));
  const env = {
    PATH: `${bin}:${pathWith(lab, 'claude')}`,
    ANTHROPIC_API_KEY: KEY,
    SBX_COMMAND: 'sbx',
    SBX_NOTICE_SECONDS: '0',
  };
  const terminal = await lab.terminal({ cwd, env });
  const frames: Frame[] = [];
  const keep = async (pattern: RegExp, seconds: number): Promise<void> => {
    await terminal.waitFor(pattern, SLOW);
    await sleep(1000);
    frames.push({ screen: terminal.styledScreen(), seconds });
    console.log(terminal.screen());
  };

  terminal.resize(COLUMNS, ROWS);
  terminal.press('sbx run claude-code --yolo');
  await keep(/--yolo/, 2);
  terminal.press('Enter');
  await terminal.waitFor(/shift\+tab to cycle/, SLOW);
  await sleep(1000);
  terminal.type(`look up the refund API at ${HOST}`);
  await keep(/sbx: allow .*\n.*Ctrl-Y/, 6);
  terminal.press('C-y');
  await keep(/mock task is finished/, 3);
  terminal.type('/exit');
  await keep(/^\$$/m, 4);
  assert.ok(lab.lookups.includes(HOST), 'the answer let the request through');
  return frames;
}

const lab = await createLab();
try {
  const picture = drawFrames(await record(lab), 1, COLUMNS, ROWS);
  assert.ok(!picture.includes('sbx-lab'), "the screen shows a path of this machine's");
  writeFileSync(join(checkout, 'docs/run.svg'), picture);
} finally {
  await lab.close();
}
