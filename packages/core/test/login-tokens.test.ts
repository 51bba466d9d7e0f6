import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { isPlaceholder, makePlaceholder } from '../src/login/placeholders.js';
import { dropCredentials } from '../src/login/token-service.js';
import { hideTokens, holdsPlaceholders, readTokens, setTokens } from '../src/login/tokens.js';

const broker = {
  tokenUrl: 'https://auth.test/token',
  at: {
    access: 'providers.acme.oauth.access',
    refresh: 'providers.acme.oauth.refresh',
    expiresSeconds: 'providers.acme.oauth.ends',
  },
};
const fieldsWith = (access: string, refresh: string, ends = 5) => ({
  'providers.acme': { copy: access, oauth: { access, refresh, ends } },
});

test('hiding tokens hides their copies, and can be undone', () => {
  const fields = fieldsWith('real-access', 'real-refresh');
  const [hidden, tokens] = [hideTokens(fields, broker), readTokens(fields, broker)];
  assert.doesNotMatch(JSON.stringify(hidden), /real-/);
  assert.ok(holdsPlaceholders(hidden, broker, tokens));
  assert.deepEqual(setTokens(hidden, broker, tokens), fields);
});

test("a login is not stored unless each placeholder is in its own token's place", () => {
  const [access, refresh] = [makePlaceholder('', 'access'), makePlaceholder('', 'refresh')];
  for (const written of [
    fieldsWith(refresh, access),
    fieldsWith(access, ''),
    fieldsWith(access, 'foreign'),
  ]) {
    assert.equal(holdsPlaceholders(written, broker, { access: 'a', refresh: 'r' }), false);
  }
});

test("a JWT's placeholder keeps the named claims alone, and decodes as plain base64", () => {
  const property = fc.property(fc.string({ unit: 'grapheme' }), (email) => {
    const payload = Buffer.from(JSON.stringify({ email, session: 'private' })).toString('base64url');
    const placeholder = makePlaceholder(`e30.${payload}.signature`, 'id', ['email']);
    assert.deepEqual(JSON.parse(atob(placeholder.split('.')[1]!)), { email, exp: 4_102_444_800 });
    assert.ok(isPlaceholder(placeholder, 'id'));
  });
  fc.assert(property, { seed: 1 });
});

test('a credential that sbx does not know is dropped from a reply', () => {
  const reply = { token_type: 'Bearer', api_key: 'x', account: { name: 'a', session_token: 'x' } };
  assert.deepEqual(dropCredentials(reply), { token_type: 'Bearer', account: { name: 'a' } });
});
