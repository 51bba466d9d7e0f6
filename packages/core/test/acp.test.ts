import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { test } from 'node:test';
import fc from 'fast-check';
import { describeAgentCalls, keepAllowed, RESULTS } from '../src/launch/acp/agent-messages.js';
import { parseMessage, readLines } from '../src/launch/acp/messages.js';
import { startsAcp } from '../src/preset/modes.js';

const SEEDED = { seed: 19, numRuns: 200 };
const CALLS = describeAgentCalls('/project');
const linesOf = (chunks, limit) =>
  Readable.from(readLines(Readable.from(chunks), 'the agent', limit)).toArray();

test('lines come out whole wherever the stream is cut', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.string({ unit: 'grapheme' })),
      fc.integer({ min: 1, max: 9 }),
      async (texts, size) => {
        const lines = texts.map((text) => JSON.stringify(text));
        const bytes = Buffer.from(lines.map((line) => `${line}\r\n\n`).join(''));
        const chunks = [];
        for (let start = 0; start < bytes.length; start += size) {
          chunks.push(bytes.subarray(start, start + size));
        }
        assert.deepEqual(await linesOf(chunks), lines);
      },
    ),
    SEEDED,
  ));

test('the limit is on each line', async () => {
  assert.deepEqual(await linesOf([Buffer.from('1234\n1234\n')], 4), ['1234', '1234']);
  await assert.rejects(linesOf([Buffer.from('123'), Buffer.from('45')], 4), /over/);
});

test('no value makes a filter throw, and an added field never gets through', () =>
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      parseMessage(JSON.stringify(value));
      for (const table of [RESULTS, CALLS]) {
        for (const method of Object.keys(table)) keepAllowed(table, method, value);
      }
      const extra = { _meta: value, command: value };
      const content = { type: 'text', text: 'hi' };
      const update = { sessionUpdate: 'agent_message_chunk', content };
      const sent = {
        ...extra,
        sessionId: 's',
        update: { ...extra, ...update, content: { ...extra, ...content } },
      };
      assert.deepEqual(keepAllowed(CALLS, 'session/update', sent), { sessionId: 's', update });
    }),
    SEEDED,
  ));

test('a link reaches the editor only if it is to the web or into the project', () => {
  const passes = (uri) => {
    const update = {
      sessionUpdate: 'agent_message_chunk',
      content: { type: 'resource_link', name: 'a', uri },
    };
    return keepAllowed(CALLS, 'session/update', { sessionId: 's', update }) !== undefined;
  };
  const links = [
    'https://a.test/',
    'file:///project/a',
    'file:///project/../a',
    'file:///projects',
    'command:run',
  ];
  assert.deepEqual(links.filter(passes), links.slice(0, 2));
  assert.equal(keepAllowed(CALLS, 'constructor', {}), undefined);
});

test("a preset's ACP mode is known by its words", () => {
  const flag = { arguments: { acp: ['--acp'], headless: ['-p'] } };
  const subcommand = { arguments: { acp: ['acp'], headless: ['run'] } };
  const always = { arguments: { acp: [], bare: ['login'] } };
  for (const [preset, line, expected] of [
    [flag, '--model m --acp=true', true],
    [flag, '-p hello', false],
    [subcommand, '--log acp', true],
    [subcommand, 'run acp', false],
    [always, '--debug', true],
    [always, 'login', false],
    [always, '--version', false],
    [{}, '--acp', false],
  ]) {
    assert.equal(startsAcp(preset, line.split(' ')), expected, line);
  }
});
