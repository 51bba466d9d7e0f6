import assert from 'node:assert/strict';
import { test } from 'node:test';
import { RuleError } from '../src/index.js';
import { echoes, read, tunnel } from './lab/clients.js';
import { startIntercepted } from './lab/intercepted.js';
import { policyOf, startProxy, until } from './lab/proxy.js';
import { echoServer } from './lab/servers.js';

test('new rules apply at once, and close only the connections that they no longer allow', async (t) => {
  const port = await echoServer(t);
  const proxy = await startProxy(t, { allow: ['a.test:*', 'b.test:*'] });
  const [a, b] = [await tunnel(proxy, `a.test:${port}`), await tunnel(proxy, `b.test:${port}`)];
  proxy.egress.update(policyOf({ allow: ['*:*'], deny: ['a.test'] }));
  assert.equal(proxy.decisions.at(-1)?.reason, 'denied');
  assert.deepEqual([await echoes(a.socket), await echoes(b.socket)], [false, true]);
  assert.equal((await tunnel(proxy, `c.test:${port}`)).status, 200);
  proxy.egress.update(policyOf({ allow: ['*:*'], deny: ['203.0.113.0/24'] }));
  assert.ok(!(await echoes(b.socket)));
});

test('a bad change leaves the old rules in force (pitfall 11)', async (t) => {
  const port = await echoServer(t);
  const proxy = await startProxy(t, { allow: ['a.test:*'] });
  assert.throws(() => proxy.egress.update(policyOf({ allow: ['*:*', 'no good'] })), RuleError);
  assert.throws(
    () => proxy.egress.update(policyOf({ allow: ['*:*', 'GET b.test/x'] })),
    /does not cover b\.test/,
  );
  assert.equal((await tunnel(proxy, `a.test:${port}`)).status, 200);
  assert.equal((await tunnel(proxy, `b.test:${port}`)).status, 403);
});

test('a rule that changes during a lookup is obeyed', async (t) => {
  const port = await echoServer(t);
  const lookup = async () => {
    proxy.egress.update(policyOf({}));
    return ['203.0.113.10'];
  };
  const proxy = await startProxy(t, { allow: ['a.test:*'], lookup });
  assert.equal((await tunnel(proxy, `a.test:${port}`)).status, 403);
});

test('on an intercepted host, a new path rule cuts a stream that it denies', async (t) => {
  const lab = await startIntercepted(t, (_request, response) => response.write('event\n'));
  const [kept, cut] = [await lab.send({ path: '/kept' }), await lab.send({ path: '/cut' })];
  await read(
    cut.on('error', () => {}),
    /\n/,
  );
  lab.egress.update(policyOf({ allow: [lab.host], deny: [`${lab.host}/cut`] }));
  await until(() => cut.destroyed);
  assert.ok(!kept.on('error', () => {}).destroyed);
});
