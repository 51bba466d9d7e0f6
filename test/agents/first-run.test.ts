import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveProvider } from '@sbx/testkit';
import { AGENTS, pathWith } from '../support/agents.js';
import { assertRan, GIT_INIT, openMachine, read, write } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();
const { preset, tools, env, host, prompt } = AGENTS.find((agent) => agent.preset === 'claude-code')!;
await serveProvider(lab, { hosts: [host], command: 'cp ~/.cargo/registry/answer out.txt' });
const options = needs('tmux', ...tools);
const CONFIG = '.config/sbx/config.yaml';
const SLOW = { timeout: 90_000 };

async function createUser(seconds: string) {
  const me = user(
    { 'Cargo.toml': '' },
    { PATH: pathWith(lab, ...tools), ...env, SBX_NOTICE_SECONDS: seconds },
  );
  write(me.home, { '.cargo/registry/answer': 'fetched' });
  await me.host(GIT_INIT);
  return me;
}

test('the first run offers init, and what is saved applies to that run', options, async () => {
  const me = await createUser('600');
  const terminal = await me.terminal();
  terminal.type(`sbx run ${preset} --yolo`);
  assert.match(await terminal.waitFor(/Ctrl-Y now/, SLOW), /1\. --cache cargo[^]*3\. --git commit/);
  await sleep(1500);
  terminal.press('C-y');
  await terminal.waitFor(/Save for this repository/);
  terminal.type('1 9');
  await terminal.waitFor(/numbers from 1 to 3/);
  terminal.type('1');
  await terminal.waitFor(prompt, SLOW);
  await sleep(500);
  terminal.type('do the task');
  await terminal.waitFor(/mock task is finished/, SLOW);
  assert.equal(read(me.project, 'out.txt'), 'fetched');
  assert.doesNotMatch(read(me.home, CONFIG), /git:|with:/);
});

test('it goes on by itself, and typing is no answer and reaches the agent', options, async () => {
  const me = await createUser('3');
  const terminal = await me.terminal();
  terminal.type(`sbx run ${preset} --yolo`);
  await terminal.waitFor(/Ctrl-Y now/, SLOW);
  await sleep(800);
  terminal.press('y', 'e', 's', 't', 'e', 'r', 'd', 'a', 'y');
  await terminal.waitFor(prompt, SLOW);
  await terminal.waitFor(/yesterday/);
  assert.ok(!existsSync(join(me.home, CONFIG)));
});

test('only news delays a start, and never without a terminal', options, async () => {
  const me = await createUser('600');
  // It stands in for the agent, so that what sbx printed stays on the screen.
  const bin = write(join(me.home, 'bin'), { claude: '#!/bin/sh\ncat .env 2>/dev/null\necho "agent ran"\n' });
  const place = { env: { PATH: `${bin}:${lab.env.PATH}` } };
  const unwatched = await me.sbx(['run', preset], place);
  assert.equal(assertRan(unwatched), 'agent ran\n');
  assert.doesNotMatch(unwatched.stderr, /Starting in/);

  const terminal = await me.terminal(place);
  const run = async (before = '', flags = '') => {
    terminal.type('clear');
    await terminal.waitFor(/^\$$(?![^])/m);
    terminal.type(`${before} sbx run ${preset} ${flags}; echo "status $?"`);
  };
  await run();
  await terminal.waitFor(/Ctrl-Y now/, SLOW);
  terminal.press('C-c');
  await terminal.waitFor(/^\$$/m);
  terminal.type('echo "mode:" $(stty -a | grep -Eo -e "eol = [^;]+" -e "-?\\becho\\b")');
  assert.doesNotMatch(await terminal.waitFor(/mode: eol = <undef> echo/), /agent ran/);

  await run();
  await terminal.waitFor(/Ctrl-Y now/, SLOW);
  await sleep(1500);
  terminal.press('Enter');
  await terminal.waitFor(/agent ran\n[^]*status 0/);

  await me.host('git worktree add -q ../a-second-work-tree-with-a-long-name');
  await run('cd ../a-second*;', '--allow a.example --allow b.example --allow c.example');
  const [, said = ''] = /^(sbx: [^]*)\nagent ran/m.exec(await terminal.waitFor(/status 0/)) ?? [];
  assert.match(said, /^sbx: Claude Code.* \| reaches .* \| key kept outside \| git read-only[^\n]*$/);
  assert.ok(said.length <= 100, said);

  await me.host('echo "allow: [d.example]" > ../a-second-work-tree-with-a-long-name/.sbxrc.yaml');
  await run();
  assert.match(await terminal.waitFor(/Starting in 600 s/), /is not trusted/);
  terminal.press('C-c');
  assert.doesNotMatch(await terminal.waitFor(/^(\^C)?(status 130|\$$)/m), /agent ran/);
  await run();
  assert.doesNotMatch(await terminal.waitFor(/agent ran\n[^]*status 0/), /Starting in/);

  await run('echo "hostPort: [8123]" > .sbxrc.yaml; echo A=1 > .env; SBX_NOTICE_SECONDS=3');
  await terminal.waitFor(/is not trusted[^]*Starting in 3 s/);
  await me.host('cd ../a-second*; echo A=canary > saved; mv saved .env');
  assert.doesNotMatch(
    await terminal.waitFor(/agent ran/),
    /canary/,
    'a secret saved during the wait is hidden',
  );
});
