import { randomUUID } from 'node:crypto';
import type { Lab } from '../lab/create-lab.js';
import {
  pathOf,
  readFields,
  refusingBadInput,
  sendError,
  sendJson,
  servingDocuments,
} from '../network/json.js';
import type { RequestHandler } from '../network/web-hosts.js';
import type { Provider } from '../provider/create-provider.js';

export interface CopilotAccount {
  /** What a login receives. Any other token is accepted too. */
  readonly token: string;
  /** The code that the device flow shows. It counts as approved at once. */
  readonly userCode: string;
  /** The short-lived tokens that some agents trade the login's for, the newest last. */
  readonly exchanged: string[];
  readonly revoked: string[];
  /** Makes the model host answer 401 to every short-lived token so far. */
  expire(): void;
}

const signIn = { token: 'gho_mockCopilotToken0000000000000000000', userCode: 'MOCK-1234' };
const user = { login: 'tester', id: 1 };

const deviceFlow = {
  '/login/device/code': {
    device_code: 'mock-device-code',
    user_code: signIn.userCode,
    verification_uri: 'https://github.com/login/device',
    expires_in: 900,
    interval: 1,
  },
  '/login/oauth/access_token': { access_token: signIn.token, token_type: 'bearer', scope: 'read:user' },
};

// One model for each wire format, to be chosen with --model.
const models = [
  model('gpt-5-mini', 'OpenAI', '/chat/completions'),
  model('gpt-5.4', 'OpenAI', '/responses'),
  model('claude-sonnet-4.6', 'Anthropic', '/v1/messages'),
];

/** Serves github.com's device flow, api.github.com's account paths, and `provider` on the plan's model host. */
export async function serveCopilotAccount(
  lab: Lab,
  {
    provider,
    plan = 'individual',
  }: {
    provider: Partial<Provider> & Pick<Provider, 'handler'>;
    plan?: 'individual' | 'business' | 'enterprise';
  },
): Promise<CopilotAccount> {
  const modelHost = `api.${plan}.githubcopilot.com`;
  const api = {
    '/user': user,
    '/copilot_internal/user': {
      ...user,
      copilot_plan: plan,
      chat_enabled: true,
      is_mcp_enabled: true,
      endpoints: { api: `https://${modelHost}`, telemetry: `https://telemetry.${plan}.githubcopilot.com` },
    },
  };
  const expired = new Set<string>();
  const account: CopilotAccount = {
    ...signIn,
    exchanged: [],
    revoked: [],
    expire() {
      for (const token of account.exchanged) expired.add(`Bearer ${token}`);
    },
  };
  const serveTokens: RequestHandler = async (request, response) => {
    if (pathOf(request) === '/credentials/revoke') {
      account.revoked.push(...(await readFields<{ credentials: string[] }>(request)).credentials);
      return sendJson(response, {}, 202);
    }
    if (pathOf(request) !== '/copilot_internal/v2/token') return sendError(response, 404, 'Not Found');
    if (!request.headers.authorization?.endsWith(account.token)) {
      return sendError(response, 401, 'Bad credentials');
    }
    const token = `tid=${randomUUID()};proxy-ep=proxy.${plan}.githubcopilot.com;8kp=1:${randomUUID()}`;
    account.exchanged.push(token);
    sendJson(response, { token, expires_at: Math.floor(Date.now() / 1000) + 1800 });
  };
  const serveModels = servingDocuments({ '/models': { object: 'list', data: models } }, provider.handler);
  const checkingExpiry: RequestHandler = (request, response) =>
    expired.has(request.headers.authorization ?? '')
      ? sendError(response, 401, 'token expired')
      : serveModels(request, response);
  await Promise.all([
    lab.serve('github.com', servingDocuments(deviceFlow)),
    lab.serve('api.github.com', servingDocuments(api, refusingBadInput(serveTokens))),
    lab.serve(modelHost, checkingExpiry),
    lab.serve('api.githubcopilot.com', checkingExpiry),
  ]);
  return account;
}

function model(id: string, vendor: string, endpoint: string) {
  return {
    id,
    name: id,
    version: id,
    vendor,
    object: 'model',
    preview: false,
    model_picker_enabled: true,
    policy: { state: 'enabled', terms: '' },
    supported_endpoints: [endpoint],
    capabilities: {
      type: 'chat',
      family: id,
      tokenizer: 'o200k_base',
      limits: { max_context_window_tokens: 200_000, max_prompt_tokens: 128_000, max_output_tokens: 64_000 },
      supports: { streaming: true, tool_calls: true, parallel_tool_calls: true },
    },
  };
}
