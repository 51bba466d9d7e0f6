export interface Tokens {
  inputTokens: number;
  outputTokens: number;
}

type Fields = Record<string, unknown>;

// Anthropic and Bedrock list cached input beside the rest. OpenAI and Gemini include it.
const INPUT = [
  ...['input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens'],
  ...['inputTokens', 'cacheReadInputTokens', 'cacheWriteInputTokens'],
  ...['promptTokenCount', 'toolUsePromptTokenCount'],
];
const OUTPUT = ['output_tokens', 'outputTokens', 'candidatesTokenCount', 'thoughtsTokenCount'];

export const fieldsOf = (value: unknown): Fields =>
  typeof value === 'object' && value ? (value as Fields) : {};

/** The tokens that a whole reply, or one event of a stream, states. In a stream, each statement is the total so far. */
export function readTokens(document: unknown): Tokens | undefined {
  const { message, response, x_groq } = fieldsOf(document);
  for (const holder of [document, message, response, x_groq].map(fieldsOf)) {
    const usage = fieldsOf(holder.usage ?? holder.usageMetadata);
    // Some gateways state both OpenAI's and Anthropic's names.
    const isChat = typeof usage.prompt_tokens === 'number';
    const inputTokens = sum(usage, isChat ? ['prompt_tokens'] : INPUT);
    const outputTokens = sum(usage, isChat ? ['completion_tokens'] : OUTPUT);
    if (inputTokens + outputTokens > 0) return { inputTokens, outputTokens };
  }
  return undefined;
}

function sum(usage: Fields, names: string[]): number {
  return names
    .map((name) => fieldsOf(usage[name]).total ?? usage[name])
    .reduce<number>(
      (total, count) => total + (Number.isSafeInteger(count) ? Math.max(0, count as number) : 0),
      0,
    );
}
