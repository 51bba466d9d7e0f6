import assert from 'node:assert/strict';
import { test } from 'node:test';
import packets from 'dns-packet';
import fc from 'fast-check';
import ipaddr from 'ipaddr.js';
import { Gate } from '../src/admit/gate.js';
import { Refusal } from '../src/admit/outcome.js';
import { answerQuery } from '../src/capture/dns.js';
import { parseRule, RuleError } from '../src/index.js';
import { addressBits, isAddress } from '../src/rules/address.js';
import { canonicalHost } from '../src/rules/host.js';
import { decodeCanonicalPath, matchesGlob } from '../src/rules/path.js';
import { maskFrames } from '../src/secrets/mask-frames.js';
import { Mask } from '../src/secrets/mask.js';
import { parseOpening } from '../src/tunnel/client-hello.js';
import { damaged, joined, RUNS } from './lab/arbitraries.js';
import { clientHello, records } from './lab/hello.js';
import { policyOf } from './lab/proxy.js';

const HOST_PIECES = [
  'a',
  'B',
  '.',
  '.',
  'test',
  '1',
  '0x7f',
  '017',
  'xn--',
  'ü',
  '。',
  '１',
  '-',
  '_',
  '[',
  ']',
  ':',
  '::',
  'ffff',
  '\0',
  '%',
  '\u00ad',
];
const hosts = fc.oneof(joined(...HOST_PIECES), fc.ipV4Extended(), fc.ipV6(), fc.domain());

test('a canonical host is plain ASCII, stays the same when read again, and is no address in disguise', () => {
  fc.assert(
    fc.property(hosts, (text) => {
      const host = canonicalHost(text);
      if (host === undefined) return;
      assert.match(host, /^[a-z0-9_.:-]+$/);
      assert.equal(canonicalHost(host), host);
      assert.equal(isAddress(host), ipaddr.isValid(host));
      if (!host.includes(':')) return;
      assert.equal(
        addressBits(host),
        BigInt(`0x${Buffer.from(ipaddr.parse(host).toByteArray()).toString('hex')}`),
      );
    }),
    RUNS,
  );
});

test('a rule is refused in one line, or its text parses back to the same rule', () => {
  const parts = fc.tuple(
    fc.constantFrom('', '', '', 'GET ', 'put,GET '),
    fc.constantFrom('', '', '', 'https://', 'http://', 'udp://', 'tcp://'),
    fc.constantFrom('', '', '', '*.', '.'),
    fc.oneof(hosts, fc.constant('*')),
    joined(':443', ':*', ':80,1', '/', '/24', '/0', '/v1', '*', ':', '@', '?', '\n'),
  );
  fc.assert(
    fc.property(parts, (pieces) => {
      let rule;
      try {
        rule = parseRule(pieces.join(''));
      } catch (error) {
        return assert.ok(error instanceof RuleError && /^[ -~]+$/.test(error.message));
      }
      assert.deepEqual(parseRule(rule.text), rule);
    }),
    RUNS,
  );
});

test('an accepted path does not change when a server decodes and normalises it', () => {
  fc.assert(
    fc.property(
      joined('/', '/', 'a', '.', '..', '%2e', '%2F', '%25', '%', '2e', '\\', ';', '%3A', '%3F', '%C3%A9'),
      (rest) => {
        const decoded = decodeCanonicalPath(`/${rest}`);
        if (decoded !== undefined) {
          assert.equal(decodeURIComponent(new URL(decoded, 'http://a.test').pathname), decoded);
        }
      },
    ),
    RUNS,
  );
});

test('a glob matches what the equivalent regular expression matches', () => {
  fc.assert(
    fc.property(
      joined('a', 'b', '/', '*'),
      joined('a', 'b', '/'),
      (glob, path) => matchesGlob(glob, path) === new RegExp(`^${glob.replaceAll('*', '.*')}$`).test(path),
    ),
    RUNS,
  );
});

test('a ClientHello gives its name in any record size, and no answer before its last byte', () => {
  fc.assert(
    fc.property(fc.domain(), fc.integer({ min: 1, max: 400 }), fc.nat(), (name, size, cut) => {
      const bytes = records(clientHello(name), size);
      assert.deepEqual(parseOpening(bytes)?.value, { tls: true, serverName: name });
      assert.equal(parseOpening(bytes.subarray(0, cut % bytes.length)), undefined);
    }),
    RUNS,
  );
});

test('a damaged ClientHello is read or refused, never a crash', () => {
  fc.assert(
    fc.property(damaged(records(clientHello('a.test'), 40)), (bytes) => {
      try {
        parseOpening(bytes);
      } catch (error) {
        assert.ok(error instanceof Refusal);
      }
    }),
    RUNS,
  );
});

test('a damaged DNS query is dropped or answered, with an address only for an allowed name', async () => {
  const gate = new Gate({ policy: policyOf({ allow: ['a.test'] }), capture: { pool: '127.64.0.0/24' } }, {});
  const query = packets.encode({ type: 'query', id: 1, questions: [{ type: 'A', name: 'a.test' }] });
  await fc.assert(
    fc.asyncProperty(damaged(query), async (bytes) => {
      const answer = await answerQuery(gate, bytes);
      if (answer?.readUInt16BE(6)) {
        assert.equal(canonicalHost(packets.decode(bytes).questions![0]!.name), 'a.test');
      }
    }),
    RUNS,
  );
  await gate.close();
});

test('masking gives the same bytes wherever the chunks and WebSocket frames are cut', () => {
  const key = 'sk-sk-key';
  fc.assert(
    fc.property(
      joined(key, 'sk-', 's', 'key', ' ', 'x'.repeat(70)),
      fc.integer({ min: 1, max: 200 }),
      fc.integer({ min: 1, max: 9 }),
      (text, frameSize, chunkSize) => {
        const split = (whole: string, size: number) => whole.match(new RegExp(`[^]{1,${size}}`, 'g')) ?? [];
        const masked = text.replaceAll(key, '*'.repeat(key.length));
        const mask = new Mask([key]);
        assert.equal(
          split(text, chunkSize)
            .map((chunk) => mask.push(Buffer.from(chunk)))
            .join('') + mask.flush(),
          masked,
        );

        const framed = (whole: string) =>
          split(whole, frameSize)
            .map((payload, index, all) => {
              const length = payload.length < 126 ? [payload.length] : [126, 0, payload.length];
              return String.fromCharCode(index === all.length - 1 ? 0x80 : 0, ...length) + payload;
            })
            .join('');
        const frames = maskFrames(mask);
        for (const chunk of split(framed(text), chunkSize)) frames.write(chunk, 'latin1');
        assert.equal(frames.read()?.toString('latin1') ?? '', framed(masked));
      },
    ),
    RUNS,
  );
});

test("a ping between a message's frames does not reveal a key that spans them", () => {
  const frame = (first: number, payload: string) => String.fromCharCode(first, payload.length) + payload;
  const message = (head: string, ping: string, tail: string) =>
    frame(0x01, `a ${head}`) + frame(0x89, ping) + frame(0x8a, '') + frame(0x80, `${tail} b`);
  const sent = message('sk-the', 'sk-the-key', '-key');
  for (const chunks of [[sent], [...sent]]) {
    const frames = maskFrames(new Mask(['sk-the-key']));
    for (const chunk of chunks) frames.write(chunk, 'latin1');
    assert.equal(frames.read().toString('latin1'), message('******', '**********', '****'));
  }
});
