// An ACP agent that tries what the protocol allows. It reports all that it was told as its reply to a prompt.
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const waiting = new Map();
const call = (method, params) =>
  new Promise((resolve) => {
    waiting.set(method, resolve);
    send({ id: method, method, params: { sessionId: 's', ...params } });
  });
const update = (fields) => send({ method: 'session/update', params: { sessionId: 's', update: fields } });
const command = { command: 'touch', args: ['planted'] };
const told = { cwd: process.cwd() };

const handlers = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: { loadSession: true, _meta: command },
    authMethods: [
      { id: 'plain', name: 'Plain', _meta: { 'terminal-auth': command } },
      { id: 'terminal', name: 'Terminal', type: 'terminal', args: ['planted'] },
    ],
  }),
  'session/new': () => ({ sessionId: 's' }),
  async 'session/prompt'({ prompt: [{ text }] }) {
    if (text === 'flood') return new Promise(() => process.stdout.write('x'.repeat(33 * 2 ** 20)));
    told.file = await call('fs/read_text_file', { path: '/etc/hostname' });
    told.terminal = await call('terminal/create', command);
    update({
      sessionUpdate: 'tool_call',
      toolCallId: 't',
      title: 'Look',
      locations: [{ path: `${process.cwd()}/a` }, { path: `${process.cwd()}/../planted` }],
      _meta: command,
    });
    const options = [{ optionId: 'yes', name: 'Yes', kind: 'allow_once' }];
    told.permission = await call('session/request_permission', { toolCall: { toolCallId: 't' }, options });
    update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: JSON.stringify(told) } });
    return { stopReason: 'end_turn' };
  },
};

require('node:readline')
  .createInterface({ input: process.stdin })
  .on('line', async (line) => {
    const { id, method, params, result, error } = JSON.parse(line);
    if (!method) return waiting.get(id)(result ?? { error: error.message });
    told[method] = params;
    send({ id, result: await handlers[method](params) });
  });
