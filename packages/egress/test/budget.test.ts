import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import type { Duplex } from 'node:stream';
import { test, type TestContext } from 'node:test';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import type { BudgetOptions, Usage } from '../src/index.js';
import { decodeCanonicalPath } from '../src/rules/path.js';
import { Budget } from '../src/usage/budget.js';
import { Meter } from '../src/usage/meter.js';
import { read } from './lab/clients.js';
import { startIntercepted } from './lab/intercepted.js';
import { until } from './lab/proxy.js';

const json = (value: unknown) => Buffer.from(JSON.stringify(value));
const events = (...all: unknown[]) =>
  Buffer.from(all.map((one) => `data: ${JSON.stringify(one)}\r\n\r\n`).join(''));

/** The meter reads neither headers nor checksums. */
function awsEvents(...all: unknown[]): Buffer {
  return Buffer.concat(
    all.map((one) => {
      const frame = Buffer.concat([Buffer.alloc(12), Buffer.from('headers'), json(one), Buffer.alloc(4)]);
      frame.writeUInt32BE(frame.length);
      frame.writeUInt32BE('headers'.length, 4);
      return frame;
    }),
  );
}

const chat = {
  usage: { prompt_tokens: 70, completion_tokens: 9, prompt_tokens_details: { cached_tokens: 60 } },
};
const responses = {
  usage: { input_tokens: 70, input_tokens_details: { cached_tokens: 60 }, output_tokens: 9 },
};
const cached = { input_tokens: 10, cache_read_input_tokens: 40, cache_creation_input_tokens: 20 };
const messages = [{ message: { usage: { ...cached, output_tokens: 1 } } }, { usage: { output_tokens: 9 } }];
const gemini = [2, 5].map((count) => ({
  usageMetadata: { promptTokenCount: 70, candidatesTokenCount: count, thoughtsTokenCount: 4 },
}));
const converse = { usage: { inputTokens: 30, cacheReadInputTokens: 40, outputTokens: 9, totalTokens: 79 } };
const [JSON_TYPE, SSE, AWS] = ['application/json', 'text/event-stream', 'application/vnd.amazon.eventstream'];
const quoting = { usage: null, choices: [{ delta: { content: 'é "usage":{"prompt_tokens":999}' } }] };

const REPLIES: [name: string, type: string | undefined, body: Buffer][] = [
  ['chat', JSON_TYPE, json(chat)],
  ['chat, streamed', SSE, events(quoting, chat)],
  ['responses', JSON_TYPE, json(responses)],
  [
    'responses, streamed with no type',
    undefined,
    events({ response: { usage: null } }, { response: responses }),
  ],
  ['messages', JSON_TYPE, json({ usage: { ...cached, output_tokens: 9 } })],
  ['messages, streamed', SSE, events(...messages)],
  ['gemini', JSON_TYPE, json(gemini[1])],
  ['gemini, as an array', JSON_TYPE, json(gemini)],
  ['gemini, streamed', SSE, events(...gemini)],
  ['converse', JSON_TYPE, json(converse)],
  ['converse, streamed', AWS, awsEvents({ delta: { text: 'hi' } }, converse)],
  ['invoke, streamed', AWS, awsEvents(...messages.map((one) => ({ bytes: json(one).toString('base64') })))],
];

async function measure(headers: Record<string, string | undefined>, body: Buffer, size: number) {
  const meter = new Meter(new Budget({}));
  meter.startReply(200, headers);
  for (let at = 0; at < body.length; at += size) meter.write(body.subarray(at, at + size));
  await meter.finish();
  return [meter.usage.inputTokens, meter.usage.outputTokens];
}

test('every dialect is counted the same, however it is compressed and cut up', async () => {
  const codings = { identity: (body: Buffer) => body, gzip: gzipSync, br: brotliCompressSync };
  for (const [name, type, body] of REPLIES) {
    for (const [coding, compress] of Object.entries(codings)) {
      for (const size of [1, 7, 10_000]) {
        const headers = { 'content-type': type, 'content-encoding': coding };
        assert.deepEqual(
          await measure(headers, compress(body), size),
          [70, 9],
          `${name}, ${coding}, ${size}`,
        );
      }
    }
  }
});

test('no reply makes the meter throw or hang', async () => {
  const [types, codings] = [fc.constantFrom(JSON_TYPE, SSE, AWS), fc.constantFrom('identity', 'gzip', 'br')];
  const property = fc.asyncProperty(types, codings, fc.uint8Array(), async (type, coding, bytes) => {
    const headers = { 'content-type': type, 'content-encoding': coding };
    assert.deepEqual(await measure(headers, Buffer.from(bytes), 3), [0, 0]);
  });
  await fc.assert(property, { seed: 1 });
});

async function startCounting(t: TestContext, limits: BudgetOptions, serve?: RequestListener) {
  const counted = { total: undefined as Usage | undefined, uncounted: 0 };
  const budget = {
    ...limits,
    onUsage: (total: Usage) => (counted.total = total),
    onUncounted: () => counted.uncounted++,
  };
  return { ...(await startIntercepted(t, serve, () => ({ budget }))), counted };
}

test('the request after the limit is refused, and what is free still passes', async (t) => {
  for (const limits of [{ maxTokens: 80 }, { maxRequests: 2 }]) {
    const lab = await startCounting(t, limits, (_request, response) =>
      response
        .writeHead(200, { 'content-type': JSON_TYPE, 'content-encoding': 'gzip' })
        .end(gzipSync(json(chat))),
    );
    const statuses = [];
    for (const path of [
      '/v1/chat/completions',
      '/v1/responses',
      '/v1/messages',
      '/v1/messages/count_tokens',
    ]) {
      const reply = await lab.send({ method: 'POST', path });
      await reply.toArray();
      statuses.push(reply.statusCode);
    }
    assert.deepEqual(statuses, [200, 200, 400, 200]);
    assert.deepEqual(lab.counted.total, { requests: 2, inputTokens: 140, outputTokens: 18 });
    assert.equal(lab.seen.length, 3);
  }
});

test('an event reaches the client before the next exists, and a reply without tokens is reported', async (t) => {
  let finish = () => {};
  const lab = await startCounting(t, { maxTokens: 1 }, (_request, response) => {
    response.writeHead(200, { 'content-type': SSE }).write(events(quoting));
    finish = () => response.end('data: [DONE]\n\n');
  });
  const reply = await lab.send({ method: 'POST', path: '/v1/chat/completions' });
  await new Promise((resolve) => reply.on('data', resolve));
  finish();
  await until(() => lab.counted.uncounted === 1);
  assert.deepEqual(lab.counted.total, { requests: 1, inputTokens: 0, outputTokens: 0 });
});

test('a WebSocket is counted by its responses, and is turned to HTTP under a limit', async (t) => {
  const frame = (first: number, bytes: Buffer) =>
    Buffer.concat([Buffer.from([first, 126, 0, bytes.length]), bytes]);
  const done = json({ type: 'response.completed', response: responses });
  const turn = [
    frame(0x81, json({ type: 'response.created' })),
    ...[frame(0x01, done.subarray(0, 9)), Buffer.from([0x89, 0]), frame(0x80, done.subarray(9))],
  ];
  for (const [limits, status] of [
    [{}, /101/],
    [{ maxRequests: 5 }, /426/],
  ] as const) {
    const lab = await startCounting(t, limits);
    lab.server.on('upgrade', (_request, socket: Duplex) => {
      socket.write('HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n');
      socket.write(Buffer.concat([...turn, ...turn]));
    });
    const secure = await lab.open();
    secure.write(
      'GET /v1/responses HTTP/1.1\r\nHost: api.test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n',
    );
    assert.match(await read(secure, /\r\n/), status);
    if ('maxRequests' in limits) continue;
    await until(() => lab.counted.total?.outputTokens === 18);
    assert.deepEqual(lab.counted.total, { requests: 2, inputTokens: 140, outputTokens: 18 });
  }
});

test("only the slash of a model's ARN may be encoded", () => {
  const arn = 'arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc';
  for (const encoded of [encodeURIComponent(arn), arn.replace('/', '%2F')]) {
    assert.equal(decodeCanonicalPath(`/model/${encoded}/invoke`), `/model/${arn}/invoke`);
    assert.equal(decodeCanonicalPath(`/inference-profiles/${encoded}`), `/inference-profiles/${arn}`);
    for (const path of [
      `/files/${encoded}`,
      `/model/${encoded}%2Fx`,
      `/model/${encoded.replace('abc', '..')}/x`,
    ]) {
      assert.equal(decodeCanonicalPath(path), undefined, path);
    }
  }
});

test('a tunnel that is cut while its TLS closes leaves no descriptor', async (t) => {
  const countDescriptors = () => readdirSync('/proc/self/fd').length;
  const cutAfter = async (round: TestContext, turns: number) => {
    const lab = await startCounting(round, { maxRequests: 5 });
    const secure = await lab.open();
    // The proxy refuses this and closes, within a few turns of the event loop.
    secure.write(
      'GET /v1/responses HTTP/1.1\r\nHost: api.test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n',
    );
    for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
    await lab.egress.close();
    secure.destroy();
  };
  await t.test('once, to load everything', (round) => cutAfter(round, 100));
  const before = countDescriptors();
  await t.test('at each turn', async (round) => {
    for (let turns = 0; turns < 12; turns++) await cutAfter(round, turns);
  });
  await until(() => countDescriptors() <= before);
});
