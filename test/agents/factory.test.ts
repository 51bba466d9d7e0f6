// The mock account answers only what the tested Droid asks for. That shows the paths and the key, not that Factory agrees.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { pathWith } from '../support/agents.js';
import { assertServed, GATEWAY_KEY, openGatewayMachine } from '../support/gateways.js';
import { needs } from '../support/tools.js';

const FACTORY_ACCOUNT = {
  '/api/cli/whoami': { userId: 'user', orgId: 'team' },
  '/api/feature-flags': { flags: {}, configs: {} },
  '/api/organization/managed-settings': { success: true, settings: null },
};

// A file with no test never runs its `after` hook, and so would never close its lab.
if (process.env.SBX_TEST_ALL) {
  const { lab, user, model, observe } = await openGatewayMachine();
  await lab.serve('api.factory.ai', (request, response, ...rest) => {
    const answer = FACTORY_ACCOUNT[request.url];
    if (!answer) return model.handler(request, response, ...rest);
    response.setHeader('content-type', 'application/json').end(JSON.stringify(answer));
  });

  for (const name of ['claude-sonnet-4-6', 'gpt-5.6-sol']) {
    test(`droid finishes a task with Factory's ${name}`, needs('droid'), async () => {
      // Droid takes a key without this prefix for a login's token.
      const env = { PATH: pathWith(lab, 'droid'), FACTORY_API_KEY: `fk-${GATEWAY_KEY}` };
      const me = user({ '.factory/settings.json': '{}' }, env);
      const line = ['run', 'droid', '--yolo', '--model', name, '--', 'exec', 'go'];
      const result = await observe(() => me.sbx(line, { timeout: 120_000 }));
      assertServed(result, 'api.factory.ai');
      assert.equal(JSON.parse(result.posts.find(({ body }) => body.includes('found=0')).body).model, name);
    });
  }
}
