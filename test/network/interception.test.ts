import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertRan, openMachine } from '../support/machine.js';

const { lab, user } = await openMachine();
await lab.serve('docs.test');

test('the log counts an intercepted request once', async () => {
  const me = user({}, { TOKEN: 'a-made-up-token', SSL_CERT_FILE: lab.caFile });
  const script = 'curl -s https://docs.test; curl -s https://docs.test https://docs.test';
  assertRan(await me.inside(script, ['--secret', 'TOKEN@docs.test']));
  assert.match(assertRan(await me.sbx(['log'])), /docs\.test:443 +allowed +3 /);
});

test("either variable makes the proxy and the programs inside trust a company's CA", async () => {
  const script = 'curl -sf https://docs.test';
  const neither = { TOKEN: 'a-made-up-token', SSL_CERT_FILE: undefined, NODE_EXTRA_CA_CERTS: undefined };
  for (const flags of [
    ['--allow', 'docs.test'],
    ['--secret', 'TOKEN@docs.test'],
  ]) {
    for (const name of ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE']) {
      const result = await user({}, { ...neither, [name]: lab.caFile }).inside(script, flags);
      assert.equal(assertRan(result), 'hello from docs.test');
    }
    // curl's statuses for a certificate that it does not trust, and for the proxy's error.
    assertRan(await user({}, neither).inside(script, flags), flags[0] === '--allow' ? 60 : 22);
  }
});

test('only a rule with a path replaces the trust store', async () => {
  const env = { SSL_CERT_FILE: undefined, NODE_EXTRA_CA_CERTS: undefined };
  const storeWith = async (rule) =>
    assertRan(await user({}, env).inside('echo "$SSL_CERT_FILE"', ['--allow', rule]));
  assert.match(await storeWith('docs.test/guide/*'), /ca-bundle\.pem/);
  for (const rule of ['udp://docs.test:123', '203.0.113.0/24:443']) {
    assert.equal(await storeWith(rule), '\n', rule);
  }
});
