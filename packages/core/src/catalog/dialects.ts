import type { Provider } from '../model/provider.js';

const MODELS = ['GET /models', 'GET /models/*'];

/** The wire formats in which agents talk to models, and the paths of each under a base URL. */
export const DIALECT_PATHS = {
  'openai-chat': ['POST /chat/completions', ...MODELS],
  // GET is the WebSocket upgrade.
  'openai-responses': ['GET,POST /responses', 'POST /responses/compact'],
  anthropic: ['POST /messages', 'POST /messages/count_tokens'],
  gemini: [
    'POST /models/*:generateContent',
    'POST /models/*:streamGenerateContent',
    'POST /models/*:countTokens',
    ...MODELS,
  ],
};

export type Dialect = keyof typeof DIALECT_PATHS;
export const DIALECTS = Object.keys(DIALECT_PATHS) as Dialect[];

/** The dialects that any client can speak at a provider's base URL, its own first. */
export function listDialects({ paths, localPort, dialects }: Provider): Dialect[] {
  if (dialects) return DIALECTS.filter((dialect) => dialects.includes(dialect));
  if (localPort) return ['openai-chat', 'openai-responses', 'anthropic'];
  return paths.flatMap((path) => DIALECTS.filter((dialect) => DIALECT_PATHS[dialect][0] === path));
}
