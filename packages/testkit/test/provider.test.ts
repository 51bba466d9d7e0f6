import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { createLab, finalReply, mockModel, serveProvider } from '../src/index.js';

const lab = await createLab();
after(() => lab.close());

const command = 'echo "hi" >out';
const provider = await serveProvider(lab, { hosts: ['model.test'], command });
const schema = {
  properties: { command: { type: 'string' }, description: { type: 'string' } },
  required: ['command', 'description'],
};
const input = { command, description: 'Run the task' };

async function curl(path: string, ...args: string[]): Promise<string> {
  return (await lab.run(['curl', '-sS', ...args, `https://model.test${path}`])).stdout;
}

async function post(path: string, body: object): Promise<string> {
  return curl(path, '-H', 'Content-Type: application/json', '-d', JSON.stringify({ model: 'any', ...body }));
}

function events(stream: string) {
  return [...stream.matchAll(/^data: (\{.*)\n\n/gm)].map((match) => JSON.parse(match[1]!));
}

type Events = ReturnType<typeof events>;

const formats = [
  {
    path: '/api/v1/chat/completions',
    empty: { messages: [] },
    offer: { tools: [{ type: 'function', function: { name: 'bash', parameters: schema } }] },
    result: (content: string) => ({ messages: [{ role: 'tool', tool_call_id: '1', content }] }),
    input: ([first]: Events) => JSON.parse(first.choices[0].delta.tool_calls[0].function.arguments),
    text: ([first]: Events) => first.choices[0].delta.content,
    ending: /"finish_reason":"tool_calls".*\n\ndata: \[DONE\]\n\n$/,
  },
  {
    path: '/v1/responses',
    empty: { input: [] },
    offer: {
      input: [{ type: 'additional_tools', tools: [{ type: 'function', name: 'bash', parameters: schema }] }],
    },
    result: (output: string) => ({ input: [{ type: 'function_call_output', call_id: '1', output }] }),
    input: (all: Events) => JSON.parse(all.at(-1).response.output[0].arguments),
    text: (all: Events) => all.find(({ type }) => type === 'response.output_text.delta').delta,
    ending: /event: response.completed\n.*\n\n$/,
  },
  {
    path: '/anthropic/v1/messages?beta=true',
    empty: { messages: [] },
    offer: { tools: [{ name: 'Bash', input_schema: schema }] },
    result: (text: string) => ({
      messages: [{ content: [{ type: 'tool_result', tool_use_id: '1', content: [{ type: 'text', text }] }] }],
    }),
    input: (all: Events) => JSON.parse(all[2].delta.partial_json),
    text: (all: Events) => all[2].delta.text,
    ending: /"stop_reason":"tool_use".*\n\nevent: message_stop\n.*\n\n$/,
  },
  {
    path: '/v1beta/models/any:streamGenerateContent?alt=sse',
    empty: { contents: [] },
    offer: {
      tools: [{ functionDeclarations: [{ name: 'run_shell_command', parametersJsonSchema: schema }] }],
    },
    result: (output: string) => ({
      contents: [{ parts: [{ functionResponse: { id: '1', response: { output } } }] }],
    }),
    input: ([first]: Events) => first.candidates[0].content.parts[0].functionCall.args,
    text: ([first]: Events) => first.candidates[0].content.parts[0].text,
    ending: /"finishReason":"STOP"/,
  },
];

for (const format of formats) {
  const ask = (...parts: object[]) =>
    post(format.path, Object.assign({ stream: true }, format.empty, ...parts));

  test(`${format.path} calls the shell tool`, async () => {
    const stream = await ask(format.offer);
    assert.deepEqual(format.input(events(stream)), input);
    assert.match(stream, format.ending);
  });

  test(`${format.path} finishes after a result, which is recorded once`, async () => {
    provider.toolResults.length = 0;
    const finish = () => ask(format.offer, format.result(format.path));
    for (const stream of [await finish(), await finish()]) {
      assert.equal(format.text(events(stream)), finalReply);
    }
    assert.deepEqual(provider.toolResults, [format.path]);
  });

  test(`${format.path} answers with text when no shell is offered`, async () => {
    assert.equal(format.text(events(await ask())), finalReply);
  });
}

test('a request that does not stream gets one document', async () => {
  assert.equal(JSON.parse(await post('/v1/messages', { messages: [] })).content[0].text, finalReply);
});

test('a free-form exec tool gets a script', async () => {
  const reply = await post('/v1/responses', { input: 'go', tools: [{ type: 'custom', name: 'exec' }] });
  const [call] = JSON.parse(reply).output;
  assert.equal(call.type, 'custom_tool_call');
  assert.ok(call.input.includes(`tools.exec_command(${JSON.stringify({ cmd: command })})`));
});

test('models are listed, also on plain HTTP at a loopback port', async () => {
  await lab.serve('127.0.0.1', provider.handler, { port: 11434 });
  const { stdout } = await lab.run(['curl', '-s', 'http://127.0.0.1:11434/v1/models']);
  assert.equal(JSON.parse(stdout).data[0].id, mockModel);
});

test('upgrades, bad bodies and unknown paths are refused', async () => {
  const status = (path: string, ...args: string[]) =>
    curl(path, '-o', '/dev/null', '-w', '%{http_code}', ...args);
  const upgrade = ['--http1.1', '-H', 'Connection: Upgrade', '-H', 'Upgrade: websocket'];
  assert.equal(await status('/v1/responses', ...upgrade), '426');
  assert.equal(await status('/v1/messages', '-d', '{'), '400');
  assert.equal(await status('/v1/files'), '404');
});
