import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createProvider, finalReply, mockModel, serveCopilotAccount, serveProvider } from '@sbx/testkit';
import { AGENTS, KEY, pathWith } from '../support/agents.js';
import { assertRan, openMachine, read, write } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();
const command = 'env > out.txt';
const provider = await serveProvider(lab, { hosts: [...new Set(AGENTS.map(({ host }) => host))], command });
await lab.serve('127.0.0.1', createProvider({ command }).handler, { port: 11434 });

const INSTRUCTIONS = {
  '.pi/agent/APPEND_SYSTEM.md': 'Be brief.',
  '.claude/CLAUDE.md': 'Be brief.',
  '.copilot/copilot-instructions.md': 'Be brief.',
};

/** Runs a task to its end, and returns the requests that reached the lab. */
async function finishTask(me, args, headless) {
  const [requestsBefore, lookupsBefore] = [lab.requests.length, lab.lookups.length];
  const result = await me.sbx(['run', ...args, '--yolo', '--', ...headless], { timeout: 120_000 });
  assert.ok(assertRan(result).includes(finalReply), result.stdout);
  assert.equal(
    result.stderr.match(/^sbx: (?!\d+ model request|Pi approves its own steps)/gm).length,
    1,
    result.stderr,
  );
  assert.deepEqual(readdirSync(me.project), ['out.txt']);
  return {
    requests: lab.requests.slice(requestsBefore),
    lookups: [...new Set(lab.lookups.slice(lookupsBefore))],
  };
}

for (const { preset, tools, host, env, headless, options } of AGENTS) {
  test(
    `${preset} finishes a task with only a placeholder, then another on a local model`,
    options,
    async () => {
      const me = user({}, { PATH: pathWith(lab, ...tools), ...env });
      write(me.home, INSTRUCTIONS);
      const { requests, lookups } = await finishTask(me, [preset], headless);
      assert.deepEqual(lookups, [host]);
      for (const request of requests) assert.ok(JSON.stringify(request.headers).includes(KEY), request.path);
      assert.doesNotMatch(read(me.project, 'out.txt'), /the-real-key/);
      assert.equal(await me.host(`grep -rla the-real-key ~ || true`), '');
      const said = requests.map(({ body }) => String(body)).join();
      assert.match(said, /You run inside the sbx sandbox/);
      if (preset !== 'crush') assert.match(said, /Be brief\./);

      await me.host('rm out.txt');
      const local = await finishTask(
        { ...me, sbx: (args, more) => me.sbx(args, { ...more, env: { COPILOT_MODEL: undefined } }) },
        [preset, '--provider', 'ollama'],
        headless,
      );
      assert.deepEqual(
        [local.lookups, [...new Set(local.requests.map((request) => request.host))]],
        [[], ['127.0.0.1']],
      );
      assert.ok(local.requests.some(({ body }) => String(body).includes(`"model":"${mockModel}"`)));
      if (preset !== 'copilot') return;
      const homes = join(me.home, '.local/state/sbx/homes');
      assert.ok(Number(await me.host(`du -sm ${homes} | cut -f1`)) < 20, 'it unpacked itself into a home');
      assert.equal(readdirSync(join(me.home, '.local/share/sbx/unpacked/copilot')).length, 1);
    },
  );
}

test(
  "with its own switch undone, Claude Code's telemetry still reaches nobody",
  needs('claude'),
  async () => {
    const me = user({}, { PATH: pathWith(lab, 'claude'), ANTHROPIC_API_KEY: KEY });
    const { requests } = await finishTask(
      me,
      ['claude', '--env', 'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC='],
      ['-p', 'go'],
    );
    assert.deepEqual(
      requests.filter(({ path }) => /event_logging|eval|metrics/.test(path)),
      [],
    );
    assert.match(assertRan(await me.sbx(['log'])), /event_logging\S+ +refused .*telemetry/);
  },
);

test(
  "with a GitHub token, Copilot reaches only its own paths of GitHub's API",
  needs('copilot'),
  async () => {
    const account = await serveCopilotAccount(lab, { provider });
    provider.command =
      'curl -s -o /dev/null -w "%{http_code}" -X POST https://api.github.com/gists > out.txt';
    const me = user({}, { PATH: pathWith(lab, 'copilot'), GH_TOKEN: account.token });
    const before = lab.requests.length;
    assertRan(
      await me.sbx(['run', 'copilot', '--provider', 'copilot', '--yolo', '--', '-p', 'go', '-s'], {
        timeout: 120_000,
      }),
    );
    assert.equal(read(me.project, 'out.txt'), '403');
    const paths = lab.requests.slice(before).map((request) => request.host + request.path);
    const isExpected =
      /^(api\.github\.com\/copilot_internal\/|api\.individual\.githubcopilot\.com\/(auto|models|responses|chat|v1\/messages))/;
    assert.deepEqual(
      paths.filter((path) => !isExpected.test(path)),
      [],
    );
  },
);
