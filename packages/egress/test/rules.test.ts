import assert from 'node:assert/strict';
import { test } from 'node:test';
import { explain, parseRule, parseTarget, RuleError } from '../src/rules/index.js';

test('each spelling of a rule has one canonical text', () => {
  const rows = [
    [' API.Example.COM. ', 'api.example.com'],
    ['.example.com', '*.example.com'],
    ['bücher.example', 'xn--bcher-kva.example'],
    ['example.com:8080,22', 'example.com:22,8080'],
    ['example.com:*', 'example.com:*'],
    ['example.com/', 'example.com'],
    ['http://example.com/', 'example.com:80'],
    ['https://me:pw@Example.com/some/page?x=1', 'example.com'],
    ['ssh://git@example.com/me/repo.git', 'example.com:22'],
    ['0xcb.0.113.7:8080', '203.0.113.7:8080'],
    ['3405803783', '203.0.113.7'],
    ['[::ffff:203.0.113.7]:1', '203.0.113.7:1'],
    ['203.0.113.9/24:8080', '203.0.113.0/24:8080'],
    ['http://203.0.113.9/24', '203.0.113.9:80'],
    ['[2001:DB8:0::1]:443', '[2001:db8::1]:443'],
    ['2001:db8::5/32:22', '[2001:db8::]/32:22'],
    ['UDP://time.example.com:123', 'udp://time.example.com:123'],
    ['*', '*'],
    ['post, get https://api.example.com/repos/me/*', 'GET,POST api.example.com/repos/me/*'],
    ['GET example.com', 'GET example.com/*'],
    ['GET https://203.0.113.7/24', 'GET 203.0.113.7:443/24'],
    ['example.com/v1/models*', 'example.com/v1/models*'],
  ] as const;
  for (const [written, canonical] of rows) {
    assert.equal(parseRule(written).text, canonical);
    assert.deepEqual(parseRule(canonical), parseRule(written));
  }
});

test('a bad rule gets one line that names it and suggests the fix', () => {
  const rows = [
    ['', /it is empty/],
    ['api.*.com', /"api\.\*\.com": a wildcard comes first/],
    ['a.com b.com', /one host at a time/],
    ['a.com,b.com', /one host in each rule/],
    ['a.com:99999', /1 to 65535/],
    ['8080', /example\.com:8080/],
    ['udp://a.com', /add a port/],
    ['203.0.113.0/33', /0 to 32/],
    ['GET */x', /needs a host name/],
    ['GET a.com/x?y=1', /queries are not matched/],
    ['GET a.com/x/../y', /no "\.\."/],
    ['https://me:hunter2@a..com', /"https:\/\/a\.\.com"/],
    ['a\0.com\x1b[0m', /"a\\u0000\.com\\u001b\[0m"/],
  ] as const;
  for (const [text, message] of rows) {
    assert.throws(
      () => parseRule(text),
      (error) => error instanceof RuleError && message.test(error.message),
      text,
    );
  }
});

test('a target is a host, a URL or a request', () => {
  assert.deepEqual(parseTarget('Example.com.'), { protocol: 'tcp', host: 'example.com', port: 443 });
  assert.deepEqual(parseTarget('udp://[2001:db8::1]:53'), { protocol: 'udp', host: '2001:db8::1', port: 53 });
  const request = { protocol: 'tcp', host: 'a.test', port: 80, method: 'POST', path: '/v1' };
  assert.deepEqual(parseTarget('post http://a.test/v1?key=1'), request);
  assert.throws(() => parseTarget('*.a.test'), RuleError);
});

test('an explanation names the target, the cause and the fix', () => {
  assert.deepEqual(explain({ host: 'a.test', port: 443, reason: 'bare-name', rule: '*.a.test' }), {
    target: 'a.test:443',
    why: 'The rule *.a.test covers subdomains only.',
    fix: { option: 'allow', rule: 'a.test' },
  });
  const request = { host: 'a.test', port: 443, method: 'POST', path: '/files' };
  assert.equal(explain({ ...request, reason: 'path-not-listed' }).fix?.rule, 'POST a.test/files');
  assert.equal(explain({ ...request, reason: 'excluded', rule: 'a.test/f*' }).target, 'POST a.test/files');
  assert.equal(explain({ ...request, reason: 'not-listed' }).target, 'a.test:443');
  assert.equal(explain({ host: 'a.test', port: 80, reason: 'private-address' }).fix?.option, 'allow-private');
  assert.equal(
    explain({ protocol: 'udp', host: 'a.test', port: 443, reason: 'not-listed' }).fix?.rule,
    'udp://a.test:443',
  );
  assert.equal(explain({ protocol: 'dns', host: 'a.test', port: 0, reason: 'not-listed' }).target, 'a.test');
  assert.equal(explain({ host: 'a.test', port: 443, reason: 'denied' }).fix, undefined);
});
