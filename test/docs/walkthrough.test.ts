// Types each command of the getting-started page, from a fresh clone, and then uninstalls. Only with SBX_TEST_ALL=1.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveClaudeAccount, serveProvider } from '@sbx/testkit';
import { FORGE_TOKEN, serveForge } from '../support/forge.js';
import { checkout, openMachine, write } from '../support/machine.js';
import { needs } from '../support/tools.js';
import { offlineNpm } from '../support/offline-npm.js';
import { commandsIn } from './pages.js';

// A file with no test never runs its `after` hook, and so would never close its lab.
if (!process.env.SBX_TEST_ALL) process.exit(0);
const { lab, user } = await openMachine();
const SLOW = { timeout: 300_000 };
const TASK = 'echo typo-free >README && git commit -qam "Fix typos" && git push -q origin fix-typos';
await lab.serve('example.com');
const forge = await serveForge(lab, 'git.test');
const provider = await serveProvider(lab, { hosts: ['api.anthropic.com'], command: TASK });

const steps = commandsIn('docs/getting-started.md').filter((line) => !line.startsWith('sudo '));
const installSteps = steps.splice(0, steps.indexOf('sbx doctor') + 1);
const upgradeSteps = commandsIn('docs/upgrading.md');
const uninstallSteps = upgradeSteps.slice(upgradeSteps.indexOf('sbx ps'));

/** What to type at which text on the screen, by the start of the command. */
const dialogues = {
  'sbx init': [[/\? .*$/, 'y']],
  'sbx run claude-code': [
    [/shift\+tab to cycle/, 'fix the typos, commit and push'],
    [/mock task is finished/, '/exit'],
  ],
};

/** Types the lines, each of which must succeed, and returns what each left on the screen. */
async function follow(terminal, lines) {
  const screens = {};
  for (const line of lines) {
    terminal.type('clear');
    await terminal.waitFor(/^\$$/);
    terminal.type(`${line}; echo "status $?"`);
    for (const [prompt, answer] of Object.entries(dialogues).find(([start]) => line.startsWith(start))?.[1] ??
      []) {
      await terminal.waitFor(prompt, SLOW);
      await sleep(1000);
      terminal.type(answer);
    }
    screens[line] = await terminal.waitFor(/status \d+\n\$$/, SLOW);
    assert.match(
      screens[line],
      line.startsWith('sbx run -- curl') ? /sbx: refused example/ : /status 0\n\$$/,
    );
  }
  return screens;
}

test('a newcomer gets to a pushed branch with a key and with a login', needs('tmux', 'claude'), async () => {
  const me = user({}, { ...offlineNpm(), PAGER: 'cat' });
  write(me.home, {
    '.gitconfig': `[user]\nname = Me\nemail = me@example.com\n[credential]\nhelper = store\n[http]\nsslCAInfo = ${lab.caFile}\n`,
    '.git-credentials': `https://me:${FORGE_TOKEN}@git.test\n`,
  });
  await me.host(`git clone -q ${checkout} .`);
  const terminal = await lab.terminal({ cwd: me.project, env: me.env });
  await follow(terminal, installSteps);

  const work = async (name, skipped) => {
    const url = forge.add(name, { 'package.json': '{}' });
    const lines = steps.filter((line) => !line.startsWith(skipped));
    const screens = await follow(terminal, [`cd && git clone -q ${url} && cd ${name}`, ...lines]);
    assert.equal(forge.git(name, 'show', 'fix-typos:README'), 'typo-free');
    return Object.values(screens).join('\n');
  };
  assert.match(await work('with-key', 'sbx login'), /key kept outside/);
  const account = await serveClaudeAccount(lab, { provider });
  dialogues['sbx login'] = [[/Paste code/, account.loginCode]];
  await follow(terminal, ['unset ANTHROPIC_API_KEY']);
  assert.match(await work('with-login', 'export'), /login kept outside/);

  await follow(terminal, uninstallSteps);
  assert.equal(await me.host("cd; find .local .config -name '*sbx*' ! -empty 2>/dev/null; true"), '');
  assert.ok(!existsSync(join(me.home, '.local/bin/sbx')));
});
