import type { Protocol, Schema } from '../protocol.js';

interface Offer {
  functionDeclarations?: { name: string; parameters?: Schema; parametersJsonSchema?: Schema }[];
}

interface Body {
  /** The API takes one object in place of a list. */
  tools?: Offer | Offer[];
  contents: { parts?: { functionResponse?: { id?: string; response: Record<string, unknown> } }[] }[];
  generationConfig?: { responseMimeType?: string };
}

// Gemini CLI asks a model in JSON which model to use and who speaks next, and retries until it can parse that.
const routingAnswer = JSON.stringify({
  complexity_reasoning: 'A small task.',
  complexity_score: 1,
  reasoning: 'A small task.',
  model_choice: 'flash',
  next_speaker: 'user',
});

export const gemini: Protocol<Body> = {
  path: /:(streamG|g)enerateContent$/,

  read: ({ tools = [], contents }, path) => ({
    model: path.replace(/^.*\/|:\w+$/g, ''),
    streaming: path.endsWith(':streamGenerateContent'),
    tools: [tools]
      .flat()
      .flatMap((tool) => tool.functionDeclarations ?? [])
      .map((tool) => ({ name: tool.name, schema: tool.parametersJsonSchema ?? tool.parameters })),
    results: contents
      .flatMap(({ parts = [] }) => parts.flatMap((part) => part.functionResponse ?? []))
      .map(({ id = '', response }) => ({ id, text: Object.values(response).map(asText).join('\n') })),
  }),

  write({ call, text }, model, { generationConfig }) {
    const part = call
      ? { functionCall: { id: call.id, name: call.tool.name, args: call.input } }
      : { text: generationConfig?.responseMimeType === 'application/json' ? routingAnswer : text };
    const whole = {
      candidates: [{ index: 0, content: { role: 'model', parts: [part] }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
      modelVersion: model,
    };
    return { whole, events: [whole] };
  },
};

function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
