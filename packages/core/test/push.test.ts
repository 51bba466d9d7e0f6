import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { findRemoteServer } from '../src/model/push.js';
import { findRefusal, parseRemoteRefs } from '../src/run/push/decide.js';
import { decodeLines, encodeLines, parseUpdates } from '../src/run/push/packets.js';

const [ONE, TWO] = ['1'.repeat(40), '2'.repeat(40)];
const DEFAULT = 'ref: refs/heads/main\tHEAD\n';
const REFS = `${ONE}\trefs/heads/main\nref: refs/heads/main\trefs/heads/master\n${ONE}\trefs/heads/master\n${ONE}\trefs/tags/v1\n`;

test('a name that could stand for something else cannot be pushed', () => {
  const rights = { startBranch: 'refs/heads/master', startRefs: new Map(), created: new Set<string>() };
  const judge = (name: string, listing: string, from?: string) =>
    findRefusal({ ref: `refs/heads/${name}`, from, to: TWO }, parseRemoteRefs(listing), rights) ?? 'allowed';
  assert.equal(judge('topic', DEFAULT + REFS), 'allowed');
  assert.match(judge('topic', ''), /remote is empty.*first push outside/);
  assert.match(judge('topic', REFS), /no default branch/);
  assert.match(judge('topic', DEFAULT + REFS, ONE), /has moved/);
  assert.match(judge('master', DEFAULT + REFS, ONE), /another name/);
  for (const name of ['v1', 'HEAD', 'refs/heads/main', 'tags/v1', ONE]) {
    assert.match(judge(name, DEFAULT + REFS), /could be taken for/, name);
  }
});

test('only HTTP, HTTPS and ssh URLs have a server', () => {
  assert.deepEqual(findRemoteServer('git@Git.test:a/b.git'), { host: 'git.test', port: 22 });
  assert.deepEqual(findRemoteServer('ssh://git@git.test:2222/a'), { host: 'git.test', port: 2222 });
  assert.deepEqual(findRemoteServer('https://me:word@git.test/a'), { host: 'git.test', port: 443 });
  for (const url of ['/srv/a.git', '../a:b', 'file:///a', 'git://git.test/a', 'ext::sh -c x']) {
    assert.equal(findRemoteServer(url), undefined, url);
  }
});

test('packets decode to what was encoded, and a part of a request is refused', () => {
  const property = fc.property(fc.array(fc.string()), fc.nat(), (lines, cut) => {
    const bytes = encodeLines(lines);
    assert.deepEqual(decodeLines(Buffer.concat([bytes, Buffer.from('PACK')])), { lines, end: bytes.length });
    assert.throws(() => decodeLines(bytes.subarray(0, cut % bytes.length)), /not in git's protocol/);
  });
  fc.assert(property, { seed: 1 });
  assert.throws(() => parseUpdates(['push-cert\0']), /not an update/);
});
