import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compilePolicy, parseTarget, type Reason } from '../src/rules/index.js';
import { CompiledPolicy } from '../src/rules/policy.js';
import { policyOf, type Lists } from './lab/proxy.js';

function check(lists: Lists & { noIntercept?: string[] }, expected: Record<string, Reason>) {
  const { decide } = compilePolicy(policyOf(lists), lists);
  const actual = Object.keys(expected).map((target) => [target, decide(parseTarget(target)).reason]);
  assert.deepEqual(Object.fromEntries(actual), expected);
}

test('an empty policy refuses everything (pitfall 1)', () => {
  check({}, { 'a.test': 'not-listed', '203.0.113.1:80': 'not-listed', 'udp://a.test:53': 'not-listed' });
  check({ allow: ['a.test'] }, { 'a.test': 'allowed' });
});

test('names, subdomains, ports and ranges match what they say and no more', () => {
  check(
    { allow: ['a.test', '*.b.test', 'c.test:*', '203.0.113.0/25:22', '[::]/0:25', 'udp://d.test:123'] },
    {
      'x.a.test': 'not-listed',
      'a.test:80': 'port-not-listed',
      'x.y.b.test': 'allowed',
      'b.test': 'bare-name',
      'xb.test': 'not-listed',
      'c.test:1': 'allowed',
      'udp://c.test:1': 'port-not-listed',
      '203.0.113.127:22': 'allowed',
      '203.0.113.128:22': 'not-listed',
      '[2001:db8::1]:25': 'allowed',
      '198.51.100.1:25': 'not-listed',
      'udp://d.test:123': 'allowed',
      'd.test:123': 'port-not-listed',
    },
  );
  check(
    { allow: ['*'] },
    { 'a.test:80': 'allowed', '198.18.0.1': 'allowed', 'a.test:22': 'port-not-listed' },
  );
});

test('case, a trailing dot, brackets and odd numbers do not dodge a deny rule (pitfall 3)', () => {
  check(
    { allow: ['*:*'], deny: ['a.test', '203.0.113.7', '[2001:db8::1]', 'b.test:443'] },
    {
      'A.TEST.': 'denied',
      'ａ。test': 'denied',
      'a.test:8080': 'denied',
      '0313.0.28935': 'denied',
      '[::ffff:cb00:7107]': 'denied',
      '[2001:0db8:0::1]': 'denied',
      'b.test': 'denied',
      'b.test:80': 'allowed',
    },
  );
  assert.throws(() => parseTarget('[a.test]'));
});

test('an exclusion yields to an exact allow rule, never to a wildcard, and a deny rule to neither', () => {
  check(
    { allow: ['*', '*.t.test', 'ok.t.test', 'no.t.test'], exclude: ['*.t.test'], deny: ['no.t.test'] },
    {
      'x.t.test': 'excluded',
      'x.t.test:80': 'excluded',
      'ok.t.test': 'allowed',
      'no.t.test': 'denied',
    },
  );
});

test('private addresses need an address rule or an opt-in (pitfall 4)', () => {
  const hosts = [
    '0.0.0.0',
    '127.1',
    '10.0.0.1',
    '100.64.0.1',
    '172.31.0.1',
    '192.168.0.1',
    '[::]',
    '[::1]',
    '[fd00::1]',
    '[::ffff:10.0.0.1]',
    '[64:ff9b::10.0.0.1]',
    '[2002:a00:1::]',
    '[::10.0.0.1]',
  ];
  for (const host of hosts) {
    check({ allow: ['*'] }, { [host]: 'private-address' });
    check({ allow: [host] }, { [host]: 'allowed' });
    check({ allow: [{ rule: '*', source: 'test', private: true }] }, { [host]: 'allowed' });
  }
});

test('link-local and metadata addresses are refused whatever the rules say', () => {
  const addresses = [
    '169.254.169.254',
    '100.100.100.200',
    '168.63.129.16',
    'fd00:ec2::254',
    'fe80::1',
    '64:ff9b::a9fe:a9fe',
  ];
  const policy = new CompiledPolicy(
    policyOf({ allow: [...addresses, { rule: '*', source: 'test', private: true }] }),
  );
  for (const address of addresses) {
    assert.equal(policy.decide(parseTarget(address)).reason, 'forbidden-address');
    assert.equal(policy.refuseAddress(parseTarget('a.test'), address)?.reason, 'forbidden-address');
  }
  assert.equal(policy.refuseAddress(parseTarget('a.test'), '10.0.0.1'), undefined);
});

test('path rules limit a host until an exact pathless rule lifts the limit', () => {
  const allow = ['GET,POST a.test/v1/*', 'a.test/models*', '*', '*.test'];
  check(
    { allow },
    {
      'a.test': 'some-paths',
      'POST a.test/v1/x/y': 'allowed',
      'PUT a.test/v1/x': 'path-not-listed',
      'PUT a.test/models/1': 'allowed',
      'GET a.test/v2': 'path-not-listed',
      'GET a.test/V1/x': 'path-not-listed',
    },
  );
  check({ allow: [...allow, 'a.test'] }, { 'a.test': 'allowed', 'PUT a.test/a//b': 'allowed' });
  check({ allow, noIntercept: ['a.test'] }, { 'a.test': 'allowed', 'PUT a.test/v2': 'allowed' });
});

test('a blocked path stays blocked on an allowed host, in any case and with a trailing slash', () => {
  const lists = {
    allow: ['a.test', 'a.test/*', 'a.test/log/ok'],
    deny: ['POST a.test/a:b'],
    exclude: ['a.test/log/*'],
  };
  check(lists, {
    'POST a.test/A%3ab/': 'denied',
    'GET a.test/a:b': 'allowed',
    'POST a.test/log/x': 'excluded',
    'POST a.test/log/ok': 'allowed',
  });
  check({ ...lists, noIntercept: ['a.test'] }, { 'a.test': 'denied' });
});

test('a path that servers could read in two ways is refused (pitfall 10)', () => {
  const paths = [
    '/v1/../x',
    '/v1/./x',
    '/v1//x',
    '/v1/%2e%2e/x',
    '/v1/..%2fx',
    '/v1/%252e',
    '/v1/..;/x',
    '/v1/%5c',
    '/v1/%00',
    '/v1/%66iles',
    '/v1/%c0%ae',
    '/v1/%zz',
    '/v1/..',
    '/v1/%EF%BC%8E%EF%BC%8E/x',
    '/v1/..%20/x',
    '/v1/a\\b',
  ];
  for (const path of paths) check({ allow: ['a.test/v1/*'] }, { [`a.test${path}`]: 'bad-path' });
  check({ allow: ['a.test/v1/*'] }, { 'a.test/v1/m.1%3A0/caf%C3%A9%20x:go': 'allowed' });
});

test('10,000 rules each decide their own host', () => {
  const hosts = Array.from({ length: 10_000 }, (_, index) => `h${index}.test`);
  const { decide } = compilePolicy(policyOf({ allow: hosts }));
  for (const host of hosts) assert.equal(decide({ protocol: 'tcp', host, port: 443 }).entry?.rule, host);
});
