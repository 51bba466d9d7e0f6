import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { createLab, createProvider, serveClaudeAccount, serveCopilotAccount } from '../src/index.js';

const lab = await createLab();
after(() => lab.close());

const provider = createProvider({ command: 'true' });

async function json(url: string, form?: string) {
  return JSON.parse((await lab.run(['curl', '-s', ...(form ? ['-d', form] : []), url])).stdout);
}

test("Copilot's device flow leads to a token, and the account to its plan's models", async () => {
  const account = await serveCopilotAccount(lab, { provider, plan: 'business' });
  assert.equal((await json('https://github.com/login/device/code', 'scope=a')).user_code, account.userCode);
  assert.equal(
    (await json('https://github.com/login/oauth/access_token', 'a=b')).access_token,
    account.token,
  );

  const { endpoints } = await json('https://api.github.com/copilot_internal/user');
  assert.equal(endpoints.api, 'https://api.business.githubcopilot.com');
  assert.equal((await json(`${endpoints.api}/models`)).data[0].policy.state, 'enabled');
});

test("Claude's refresh tokens work once", async () => {
  const account = await serveClaudeAccount(lab, { provider });
  const grant = (form: string) => json('https://platform.claude.com/v1/oauth/token', `grant_type=${form}`);
  const { refresh_token: first } = await grant('authorization_code');

  const renewed = await grant(`refresh_token&refresh_token=${first}`);
  assert.equal(renewed.access_token, account.issued[1]?.accessToken);
  assert.equal((await grant(`refresh_token&refresh_token=${first}`)).error, 'invalid_grant');
  assert.deepEqual(account.refused, [first]);
  assert.equal((await json('https://api.anthropic.com/api/oauth/profile')).account.display_name, 'Tester');
});
