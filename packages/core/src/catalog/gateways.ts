import type { Provider } from '../model/provider.js';
import { PROVIDERS } from './providers.js';

/** The providers that one of the user's own can be `like`. */
export const LIKE_CHOICES = ['anthropic', 'openai', 'gemini', 'openrouter', 'ollama', 'lmstudio'];

/** The last part of a provider's path, such as `/v1`, which some clients append themselves. */
export const versionOf = ({ baseUrl }: Provider): string => /\/v1(beta)?$/.exec(baseUrl)?.[0] ?? '';

const under = (prefix: string, paths: string[]): string[] =>
  paths.map((path) => path.replace(' ', ` ${prefix}`));

/** A provider's model paths, with and without its version in front. */
export const listPathsLike = (provider: Provider): string[] => [
  ...new Set([...provider.paths, ...under(versionOf(provider), provider.paths)]),
];

/** The model paths of a gateway whose dialect is not known. */
export function listAnyModelPaths(): string[] {
  const { openai, anthropic, gemini } = PROVIDERS as Record<'openai' | 'anthropic' | 'gemini', Provider>;
  return [
    ...new Set([
      ...[openai, anthropic, gemini].flatMap(listPathsLike),
      // Azure's spellings, which gateways in front of it keep.
      ...under('/openai/v1', openai.paths),
      'POST /openai/responses',
      'POST /openai/deployments/*/chat/completions',
    ]),
  ];
}

/** Why a text cannot be a base URL, as the end of a sentence that starts with "it". */
export function findBaseUrlProblem(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return 'does not start with https:// or http://';
  if (url.username || url.password) return 'holds a user or a password. Send those in a header';
  if (url.search || url.hash) return 'has a query';
  // The host and the path become a rule, in which these would be patterns.
  if (/[*{},]/.test(text) || /\/\/|;/.test(url.pathname)) return 'holds one of * { } , ; or a doubled slash';
  return undefined;
}
