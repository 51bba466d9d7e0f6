import { randomUUID } from 'node:crypto';
import { textOf, type Content, type Protocol, type Schema } from '../protocol.js';

interface Body {
  model: string;
  stream?: boolean;
  tools?: { name: string; input_schema?: Schema }[];
  messages: { content: string | { type: string; tool_use_id?: string; content?: Content }[] }[];
}

const usage = { input_tokens: 1, output_tokens: 1 };

/** Anthropic's Messages API. */
export const messages: Protocol<Body> = {
  path: /\/messages$/,

  read: ({ model, stream = false, tools = [], messages }) => ({
    model,
    streaming: stream,
    tools: tools.map(({ name, input_schema: schema }) => ({ name, schema })),
    results: messages
      .flatMap(({ content }) => (typeof content === 'string' ? [] : content))
      .filter(({ type }) => type === 'tool_result')
      .map(({ tool_use_id: id = '', content }) => ({ id, text: textOf(content) })),
  }),

  write({ call, text }, model) {
    const block = call
      ? { type: 'tool_use', id: call.id, name: call.tool.name, input: call.input }
      : { type: 'text', text };
    const delta = call
      ? { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }
      : { type: 'text_delta', text };
    const stop = { stop_reason: call ? 'tool_use' : 'end_turn', stop_sequence: null };
    const message = { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, usage };
    return {
      whole: { ...message, ...stop, content: [block] },
      events: [
        { type: 'message_start', message: { ...message, ...stop, stop_reason: null, content: [] } },
        {
          type: 'content_block_start',
          index: 0,
          content_block: { ...block, ...(call ? { input: {} } : { text: '' }) },
        },
        { type: 'content_block_delta', index: 0, delta },
        { type: 'content_block_stop', index: 0 },
        { type: 'message_delta', delta: stop, usage },
        { type: 'message_stop' },
      ],
    };
  },
};
