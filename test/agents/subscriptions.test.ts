// Each subscription with its real agent. SBX_TEST_ALL=1 adds the agents that share a provider with an earlier one.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  createProvider,
  finalReply,
  serveChatGptAccount,
  serveClaudeAccount,
  serveCopilotAccount,
} from '@sbx/testkit';
import { pathWith } from '../support/agents.js';
import { assertHoldsNone, findInHomes } from '../support/logins.js';
import { assertRan, openMachine, read } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();
const provider = createProvider({ command: 'env > variables' });
const claude = await serveClaudeAccount(lab, { provider });
const copilot = await serveCopilotAccount(lab, { provider });
const chatgpt = await serveChatGptAccount(lab, { provider });
const SLOW = { timeout: 90_000 };

const ACCOUNTS = {
  anthropic: {
    account: claude,
    hosts: /^(api\.anthropic|platform\.claude)\.com$/,
    tokens: () => claude.issued.flatMap(Object.values),
    access: () => claude.issued.at(-1).accessToken,
    lasting: () => claude.issued.at(-1).refreshToken,
  },
  chatgpt: {
    account: chatgpt,
    hosts: /^(chatgpt|auth\.openai)\.com$/,
    tokens: () => chatgpt.issued.flatMap(Object.values),
    access: () => chatgpt.issued.at(-1).access_token,
    lasting: () => chatgpt.issued.at(-1).refresh_token,
  },
  copilot: {
    account: copilot,
    hosts: /^api\.(github|(individual\.)?githubcopilot)\.com$/,
    tokens: () => [copilot.token, ...copilot.exchanged],
    access: () => copilot.exchanged.at(-1),
    lasting: () => copilot.token,
  },
};

const PI = { preset: 'pi', tools: ['pi', 'node'] };
const piLogin = (name, ...steps) => [
  [/\d%\/\d+/, [`/login ${name}`, 'Enter']],
  ...steps,
  [/Logged in/i, ['/quit', 'Enter']],
];

/** `dialogue` is what to type at which text on the screen. With `neverRenews`, the login's one token is what is sent. */
const LOGINS = [
  { preset: 'claude', login: 'anthropic', dialogue: [[/Paste code/, claude.loginCode]], task: ['-p', 'go'] },
  {
    preset: 'copilot',
    login: 'copilot',
    dialogue: [[/\(y\/N\)/, 'y']],
    task: ['-p', 'go', '-s'],
    neverRenews: true,
  },
  { preset: 'codex', login: 'chatgpt', dialogue: [], task: ['exec', '--skip-git-repo-check', 'go'] },
  { preset: 'crush', login: 'copilot', dialogue: [], task: ['run', '-q', 'go'] },
  ...(process.env.SBX_TEST_ALL
    ? [
        {
          ...PI,
          login: 'anthropic',
          dialogue: piLogin(
            'anthropic',
            [/with an account/, ['Enter']],
            [/login method/, ['Down', 'Enter']],
            [/Paste the code/, 'mock-code'],
          ),
          task: ['-p', 'go'],
        },
        {
          ...PI,
          login: 'chatgpt',
          dialogue: piLogin('openai-codex', [/login method/, ['Down', 'Enter']]),
          task: ['-p', 'go'],
        },
        {
          ...PI,
          login: 'copilot',
          dialogue: piLogin('github-copilot', [/with an account/, ['Enter']], [/Enterprise URL/, '']),
          task: ['--model', 'github-copilot/gpt-5-mini', '-p', 'go'],
        },
        { preset: 'opencode', login: 'chatgpt', dialogue: [], task: ['run', 'go'] },
        {
          preset: 'opencode',
          login: 'copilot',
          dialogue: [[/deployment type/, '']],
          task: ['run', '--model', 'github-copilot/gpt-5-mini', 'go'],
          neverRenews: true,
        },
      ]
    : []),
];

for (const { preset, tools = [preset], login, dialogue, task, neverRenews } of LOGINS) {
  const { account, hosts, tokens, access, lasting } = ACCOUNTS[login];
  test(
    `${preset} works with its ${login} login, and never holds a token`,
    needs('tmux', ...tools),
    async () => {
      const me = user({}, { PATH: pathWith(lab, ...tools) });
      const from = lab.requests.length;
      const terminal = await me.terminal();
      terminal.type(`sbx login ${preset} --provider ${login}`);
      for (const [prompt, answer] of dialogue) {
        await terminal.waitFor(prompt, SLOW);
        if (Array.isArray(answer)) terminal.press(...answer);
        else terminal.type(answer);
      }
      assert.match(
        await terminal.waitFor(/uses this login in every project|did not finish/, SLOW),
        /in every project/,
      );

      const runTask = async (label) => {
        const result = await me.sbx(['run', preset, '--yolo', '--', ...task], SLOW);
        assert.ok(assertRan(result).includes(finalReply), `${label}: ${result.stdout}${result.stderr}`);
        assert.match(result.stderr, /login kept outside/);
        assert.doesNotMatch(result.stderr, /sbx: (refused|could not)|--no-intercept|dropped/, label);
        const turn = lab.requests.findLast(({ path }) => /\/(messages|responses|completions)\b/.test(path));
        const sent = neverRenews ? lasting() : access();
        assert.equal(turn.headers.authorization.split(' ')[1], sent, label);
        if (login === 'chatgpt') assert.equal(turn.headers['chatgpt-account-id'], chatgpt.accountId);
        assertHoldsNone(result.stdout + result.stderr + read(join(me.project, 'variables')), tokens(), label);
        assert.deepEqual(findInHomes(me, tokens()), [], label);
        assert.notDeepEqual(findInHomes(me, ['sbxLogin']), [], 'the search finds the placeholders');
        return sent;
      };
      const first = await runTask('before a renewal');
      if (!neverRenews) {
        account.expire();
        assert.notEqual(await runTask('after a renewal'), first);
      }

      assert.match((await me.sbx(['logout', preset])).stderr, /is revoked/);
      assert.equal(account.revoked.pop(), lasting());
      const elsewhere = lab.requests.slice(from).filter(({ host }) => !hosts.test(host));
      assertHoldsNone(JSON.stringify(elsewhere), tokens(), 'other hosts');
    },
  );
}
