import { randomUUID } from 'node:crypto';
import { textOf, type Content, type Protocol, type Schema } from '../protocol.js';

interface Body {
  model: string;
  stream?: boolean;
  tools?: { function?: { name: string; parameters?: Schema } }[];
  messages: { role: string; content?: Content; tool_call_id?: string }[];
}

const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };

export const chatCompletions: Protocol<Body> = {
  path: /\/chat\/completions$/,

  read: ({ model, stream = false, tools = [], messages }) => ({
    model,
    streaming: stream,
    tools: tools.flatMap(({ function: tool }) => (tool ? { name: tool.name, schema: tool.parameters } : [])),
    results: messages
      .filter(({ role }) => role === 'tool')
      .map(({ tool_call_id: id = '', content }) => ({ id, text: textOf(content) })),
  }),

  write({ call, text }, model) {
    const toolCalls = call && [
      {
        index: 0,
        id: call.id,
        type: 'function',
        function: { name: call.tool.name, arguments: JSON.stringify(call.input) },
      },
    ];
    const message = { role: 'assistant', content: text ?? null, tool_calls: toolCalls };
    const finish = { index: 0, finish_reason: call ? 'tool_calls' : 'stop' };
    const head = { id: `chatcmpl-${randomUUID()}`, created: 1, model };
    const chunk = { ...head, object: 'chat.completion.chunk' };
    return {
      whole: { ...head, object: 'chat.completion', choices: [{ ...finish, message }], usage },
      events: [
        { ...chunk, choices: [{ index: 0, delta: message, finish_reason: null }] },
        { ...chunk, choices: [{ ...finish, delta: {} }], usage },
        '[DONE]',
      ],
    };
  },
};
