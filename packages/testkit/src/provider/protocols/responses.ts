import { randomUUID } from 'node:crypto';
import { textOf, type Content, type Protocol, type Schema, type Tool, type ToolCall } from '../protocol.js';

interface Offer {
  type: string;
  name?: string;
  parameters?: Schema;
  tools?: Offer[];
}

interface Body {
  model: string;
  stream?: boolean;
  tools?: Offer[];
  input: string | { type?: string; call_id?: string; output?: Content; tools?: Offer[] }[];
}

const usage = {
  input_tokens: 1,
  input_tokens_details: { cached_tokens: 0 },
  output_tokens: 1,
  output_tokens_details: { reasoning_tokens: 0 },
  total_tokens: 2,
};

/** OpenAI's Responses API. */
export const responses: Protocol<Body> = {
  path: /\/responses$/,

  read({ model, stream = false, tools = [], input }) {
    const items = typeof input === 'string' ? [] : input;
    return {
      model,
      streaming: stream,
      // Tools may also be offered by an `additional_tools` item of the input.
      tools: flatten([...tools, ...items.flatMap((item) => item.tools ?? [])]),
      results: items
        .filter(({ type }) => type?.endsWith('_call_output'))
        .map(({ call_id: id = '', output }) => ({ id, text: textOf(output) })),
    };
  },

  write({ call, text }, model) {
    const { item, empty, deltas } = call ? callItem(call) : textItem(text);
    const head = { id: `resp_${randomUUID()}`, object: 'response', created_at: 1, model };
    const whole = { ...head, status: 'completed', output: [{ ...item, status: 'completed' }], usage };
    const events = [
      { type: 'response.created', response: { ...head, status: 'in_progress', output: [] } },
      {
        type: 'response.output_item.added',
        output_index: 0,
        item: { ...item, ...empty, status: 'in_progress' },
      },
      ...deltas.map((delta) => ({ ...delta, output_index: 0, item_id: item.id })),
      { type: 'response.output_item.done', output_index: 0, item: whole.output[0] },
      { type: 'response.completed', response: whole },
    ];
    return { whole, events: events.map((event, index) => ({ ...event, sequence_number: index })) };
  },
};

function flatten(offers: Offer[], namespace?: string): Tool[] {
  return offers.flatMap(({ type, name = type, parameters: schema, tools }) =>
    tools ? flatten(tools, name) : { name, schema, namespace, freeform: type === 'custom' },
  );
}

function callItem({ id, tool: { name, namespace }, input }: ToolCall) {
  const [type, field, value] =
    typeof input === 'string'
      ? ['custom_tool_call', 'input', input]
      : ['function_call', 'arguments', JSON.stringify(input)];
  return {
    item: { id: `fc_${id}`, type, call_id: id, name, namespace, [field]: value },
    empty: { [field]: '' },
    deltas: [{ type: `response.${type}_${field}.delta`, delta: value }],
  };
}

function textItem(text: string) {
  const part = { type: 'output_text', text, annotations: [] };
  return {
    item: { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', content: [part] },
    empty: { content: [] },
    deltas: [
      { type: 'response.content_part.added', content_index: 0, part: { ...part, text: '' } },
      { type: 'response.output_text.delta', content_index: 0, delta: text },
    ],
  };
}
