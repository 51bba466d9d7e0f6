import { createHash, createHmac, randomUUID } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { finalReply } from '@sbx/testkit';
import { messages } from '../../packages/testkit/src/provider/protocols/messages.ts';
import { shellCall } from '../../packages/testkit/src/provider/shell-call.ts';

const sha256 = (data) => createHash('sha256').update(data).digest('hex');
const hmac = (key, text) => createHmac('sha256', key).update(text).digest();
const encode = (text) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (one) => `%${one.charCodeAt(0).toString(16).toUpperCase()}`);

/** Checks Signature Version 4 as AWS describes it, without the library that sbx signs with. */
export function isSignedBy({ method, path, headers, body }, { AccessKeyId, SecretAccessKey, SessionToken }) {
  const [, key, scope, names, signature] =
    /^AWS4-HMAC-SHA256 Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/.exec(
      headers.authorization,
    ) ?? [];
  if (key !== AccessKeyId || headers['x-amz-security-token'] !== SessionToken) return false;
  const host = headers.host ?? headers[':authority'];
  const [endpoint, region] = host.split('.');
  const time = headers['x-amz-date'];
  const expected = [time.slice(0, 8), region, endpoint.replace('-runtime', ''), 'aws4_request'];
  const url = new URL(path, 'https://host');
  const canonical = [
    method,
    url.pathname.split('/').map(encode).join('/'),
    [...url.searchParams]
      .map((pair) => pair.map(encode).join('='))
      .sort()
      .join('&'),
    names
      .split(';')
      .map((name) => `${name}:${name === 'host' ? host : headers[name]}\n`)
      .join(''),
    names,
    sha256(body),
  ].join('\n');
  const signingKey = expected.reduce(hmac, `AWS4${SecretAccessKey}`);
  const text = ['AWS4-HMAC-SHA256', time, scope, sha256(canonical)].join('\n');
  return scope === expected.join('/') && hmac(signingKey, text).toString('hex') === signature;
}

function encodeEvent(type, payload) {
  const headers = Object.entries({
    ':event-type': type,
    ':content-type': 'application/json',
    ':message-type': 'event',
  })
    .map(
      ([name, value]) =>
        `${String.fromCharCode(name.length)}${name}\x07\0${String.fromCharCode(value.length)}${value}`,
    )
    .join('');
  const frame = Buffer.concat([
    Buffer.alloc(12),
    Buffer.from(headers + JSON.stringify(payload)),
    Buffer.alloc(4),
  ]);
  frame.writeUInt32BE(frame.length);
  frame.writeUInt32BE(headers.length, 4);
  frame.writeUInt32BE(crc32(frame.subarray(0, 8)), 8);
  frame.writeUInt32BE(crc32(frame.subarray(0, -4)), frame.length - 4);
  return frame;
}

function invoke(body, provider) {
  const { tools, results } = messages.read(body, '');
  provider.toolResults.push(...results.map(({ text }) => text));
  const call = results.length === 0 && shellCall(tools, provider.command);
  const { whole, events } = messages.write(call ? { call } : { text: finalReply }, 'mock', body);
  const wrap = (event) =>
    encodeEvent('chunk', { bytes: Buffer.from(JSON.stringify(event)).toString('base64') });
  return { whole, frames: events.map(wrap) };
}

function converse(body, provider) {
  const tools = (body.toolConfig?.tools ?? []).flatMap(({ toolSpec }) =>
    toolSpec ? { name: toolSpec.name, schema: toolSpec.inputSchema.json } : [],
  );
  const call = !JSON.stringify(body.messages).includes('"toolResult"') && shellCall(tools, provider.command);
  const block = { contentBlockIndex: 0 };
  const start = call && { toolUse: { toolUseId: randomUUID(), name: call.tool.name } };
  const delta = call ? { toolUse: { input: JSON.stringify(call.input) } } : { text: finalReply };
  const frames = [
    encodeEvent('messageStart', { role: 'assistant' }),
    ...(start ? [encodeEvent('contentBlockStart', { ...block, start })] : []),
    encodeEvent('contentBlockDelta', { ...block, delta }),
    encodeEvent('contentBlockStop', block),
    encodeEvent('messageStop', { stopReason: call ? 'tool_use' : 'end_turn' }),
    encodeEvent('metadata', {
      usage: { inputTokens: 1, outputTokens: 1, totalTokens: 2 },
      metrics: { latencyMs: 1 },
    }),
  ];
  return { frames };
}

/** Bedrock's own two formats, with the mock model's behaviour. */
export function answerAsBedrock({ path, body }, response, provider) {
  const sendJson = (value) =>
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(value));
  if (!path.startsWith('/model/')) return sendJson({ inferenceProfileSummaries: [], models: [] });
  const { whole, frames } = (path.endsWith('/converse-stream') ? converse : invoke)(
    JSON.parse(body),
    provider,
  );
  if (!path.endsWith('stream')) return sendJson(whole);
  return response
    .writeHead(200, { 'content-type': 'application/vnd.amazon.eventstream' })
    .end(Buffer.concat(frames));
}
