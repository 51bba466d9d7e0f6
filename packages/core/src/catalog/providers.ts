import type { Catalogue, Provider } from '../model/provider.js';
import { findLoopbackPort } from '../model/loopback.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { suggestion } from '../text/suggest.js';
import { DIALECT_PATHS } from './dialects.js';

const { 'openai-chat': CHAT, 'openai-responses': RESPONSES, anthropic: MESSAGES } = DIALECT_PATHS;
const ANY_DIALECT = [...CHAT, ...RESPONSES, ...MESSAGES];

const hosted = (title: string, baseUrl: string, key: string, paths = ANY_DIALECT): Provider => ({
  title,
  baseUrl,
  paths,
  keys: [key],
});

const local = (title: string, localPort: number): Provider => ({
  title,
  baseUrl: `http://127.0.0.1:${localPort}/v1`,
  paths: [],
  keys: [],
  localPort,
});

/** The built-in catalogue. */
export const PROVIDERS: Catalogue = {
  openrouter: hosted('OpenRouter', 'https://openrouter.ai/api/v1', 'OPENROUTER_API_KEY'),
  anthropic: {
    ...hosted('Anthropic', 'https://api.anthropic.com/v1', 'ANTHROPIC_API_KEY', [...MESSAGES, ...CHAT]),
    header: 'x-api-key',
  },
  openai: {
    ...hosted('OpenAI', 'https://api.openai.com/v1', 'OPENAI_API_KEY', [...CHAT, ...RESPONSES]),
    baseUrlVariables: ['OPENAI_API_BASE'],
  },
  gemini: {
    ...hosted(
      'Gemini',
      'https://generativelanguage.googleapis.com/v1beta',
      'GEMINI_API_KEY',
      DIALECT_PATHS.gemini,
    ),
    header: 'x-goog-api-key',
    baseUrlVariables: ['GOOGLE_GEMINI_BASE_URL'],
  },
  groq: hosted('Groq', 'https://api.groq.com/openai/v1', 'GROQ_API_KEY'),
  xai: hosted('xAI', 'https://api.x.ai/v1', 'XAI_API_KEY'),
  deepseek: hosted('DeepSeek', 'https://api.deepseek.com', 'DEEPSEEK_API_KEY', [
    ...CHAT,
    'POST /v1/chat/completions',
    'GET /v1/models',
    'POST /anthropic/v1/messages',
  ]),
  cerebras: hosted('Cerebras', 'https://api.cerebras.ai/v1', 'CEREBRAS_API_KEY'),
  huggingface: {
    title: 'Hugging Face',
    baseUrl: 'https://router.huggingface.co/v1',
    paths: ANY_DIALECT,
    keys: [],
    generalKeys: ['HF_TOKEN'],
  },
  zai: hosted('Z.ai', 'https://api.z.ai/api', 'ZAI_API_KEY', [
    'POST /paas/v4/chat/completions',
    'POST /coding/paas/v4/chat/completions',
    'POST /anthropic/v1/messages',
  ]),
  minimax: hosted('MiniMax', 'https://api.minimax.io/anthropic/v1', 'MINIMAX_API_KEY', MESSAGES),
  vercel: {
    ...hosted('Vercel AI Gateway', 'https://ai-gateway.vercel.sh/v1', 'AI_GATEWAY_API_KEY'),
    generalKeys: ['VERCEL_API_KEY'],
  },
  kimi: {
    title: 'Kimi for Coding',
    baseUrl: 'https://api.kimi.com/coding/v1',
    paths: ANY_DIALECT,
    keys: ['KIMI_API_KEY', 'KIMI_CODING_API_KEY'],
  },
  mistral: hosted('Mistral', 'https://api.mistral.ai/v1', 'MISTRAL_API_KEY'),
  together: {
    ...hosted('Together', 'https://api.together.ai/v1', 'TOGETHER_API_KEY'),
    hosts: ['api.together.xyz'],
  },
  fireworks: hosted('Fireworks', 'https://api.fireworks.ai/inference/v1', 'FIREWORKS_API_KEY'),
  moonshot: hosted('Moonshot', 'https://api.moonshot.ai/v1', 'MOONSHOT_API_KEY'),
  zen: hosted('Zen', 'https://opencode.ai', 'OPENCODE_API_KEY', [
    'POST /inference/*',
    ...ANY_DIALECT.map((path) => path.replace(' ', ' /zen/v1')),
  ]),
  hyper: hosted('Charm Hyper', 'https://hyper.charm.land', 'HYPER_API_KEY', [
    'POST /v1/chat/completions',
    'GET /v1/models',
    // Its own wire format, which older clients speak.
    'POST /api/v1/fantasy',
    'POST /api/v1/fantasy/*',
  ]),
  bedrock: {
    ...hosted(
      'Amazon Bedrock',
      'https://bedrock-runtime.{region}.amazonaws.com',
      'AWS_BEARER_TOKEN_BEDROCK',
      ['POST /model/*'],
    ),
    signedWith: ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'],
  },
  copilot: {
    title: 'GitHub Copilot',
    baseUrl: 'https://api.githubcopilot.com',
    // Exact names: a wildcard would admit the telemetry hosts beside them.
    hosts: ['individual', 'business', 'enterprise'].map((plan) => `api.${plan}.githubcopilot.com`),
    // The last three pick a model for Auto. Not all of /models/*, where a POST turns a model on for the account.
    paths: [
      ...CHAT,
      ...RESPONSES,
      'POST /v1/messages',
      'POST /auto',
      'POST /models/session',
      'POST /models/session/intent',
    ],
    // This and the next serve only clients that were made for them.
    dialects: [],
    keys: ['COPILOT_GITHUB_TOKEN'],
    generalKeys: ['GH_TOKEN', 'GITHUB_TOKEN'],
  },
  // A subscription, which only a login can reach.
  chatgpt: {
    title: 'ChatGPT',
    baseUrl: 'https://chatgpt.com/backend-api/codex',
    paths: [...RESPONSES, 'GET /models'],
    dialects: [],
    keys: [],
  },
  ollama: local('Ollama', 11434),
  lmstudio: local('LM Studio', 1234),
};

export function getProvider(name: string, catalogue: Catalogue): Provider {
  const provider = Object.hasOwn(catalogue, name) ? catalogue[name] : undefined;
  if (provider) return provider;
  throw new SbxError(
    'bad-input',
    `no provider is named ${quoted(name)}. ${suggestion(name, Object.keys(catalogue))}`,
  );
}

/** The name of the provider that a base URL leads to. */
export function findProviderAt(url: string, catalogue: Catalogue): string | undefined {
  const { origin } = new URL(url);
  const port = findLoopbackPort(url);
  return Object.entries(catalogue).find(([, { baseUrl, hosts = [], localPort }]) => {
    if (localPort) return localPort === port;
    return [...hosts, baseUrl.split('/')[2]].some((host) => origin === `https://${host}`);
  })?.[0];
}

export function listBaseUrlVariables(name: string, catalogue: Catalogue): string[] {
  return [`${name.toUpperCase()}_BASE_URL`, ...(catalogue[name]?.baseUrlVariables ?? [])];
}

export const needsLogin = ({ keys, generalKeys, localPort }: Provider): boolean =>
  keys.length === 0 && !generalKeys && !localPort;

export const providerNames = (): string[] => Object.keys(PROVIDERS);

/** Every variable that holds some provider's credentials. */
export const keyVariables = (): string[] =>
  Object.values(PROVIDERS).flatMap(({ keys, generalKeys = [], signedWith = [] }) => [
    ...keys,
    ...generalKeys,
    ...signedWith,
  ]);
