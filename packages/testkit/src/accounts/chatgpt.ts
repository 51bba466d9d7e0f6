import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Lab } from '../lab/create-lab.js';
import {
  pathOf,
  readFields,
  refusingBadInput,
  sendError,
  sendJson,
  servingDocuments,
} from '../network/json.js';
import type { Provider } from '../provider/create-provider.js';

interface ChatGptTokens {
  access_token: string;
  refresh_token: string;
  id_token: string;
}

export interface ChatGptAccount {
  readonly accountId: string;
  /** Every set handed out, the newest last. */
  readonly issued: ChatGptTokens[];
  /** Refresh tokens that were refused, being spent or unknown. */
  readonly refused: string[];
  readonly revoked: string[];
  /** Makes the model host answer 401 to every access token so far. */
  expire(): void;
}

const ACCOUNT_ID = '00000000-0000-4000-8000-000000000003';
const LIFETIME_SECONDS = 10 * 24 * 3600;

const deviceFlow: Record<string, object> = {
  '/api/accounts/deviceauth/usercode': {
    device_auth_id: 'mock-device',
    user_code: 'MOCK-5678',
    interval: '1',
  },
  '/api/accounts/deviceauth/token': {
    authorization_code: 'mock-code',
    code_challenge: 'mock',
    code_verifier: 'mock',
  },
};

const accountPaths: Record<string, object> = {
  '/backend-api/wham/accounts/check': {
    accounts: [
      {
        id: ACCOUNT_ID,
        workspace_backend_origin: 'https://chatgpt.com',
        account_routing_override: 'NO_CONSTRAINT',
      },
    ],
  },
  '/backend-api/codex/models': { models: [] },
};

function makeJwt(): string {
  const claims = {
    email: 'tester@example.com',
    exp: Math.floor(Date.now() / 1000) + LIFETIME_SECONDS,
    'https://api.openai.com/auth': {
      chatgpt_account_id: ACCOUNT_ID,
      chatgpt_plan_type: 'plus',
      chatgpt_user_id: 'user-1',
    },
  };
  const parts = [JSON.stringify({ alg: 'RS256' }), JSON.stringify(claims), randomUUID()];
  return parts.map((part) => Buffer.from(part).toString('base64url')).join('.');
}

/** Serves a ChatGPT subscription: auth.openai.com, whose device code counts as approved, and chatgpt.com. */
export async function serveChatGptAccount(
  lab: Lab,
  { provider }: { provider: Provider },
): Promise<ChatGptAccount> {
  const unspent = new Set<string>();
  const valid = new Set<string>();
  const account: ChatGptAccount = {
    accountId: ACCOUNT_ID,
    issued: [],
    refused: [],
    revoked: [],
    expire: () => valid.clear(),
  };

  async function authorize(request: IncomingMessage, response: ServerResponse) {
    const path = pathOf(request);
    const {
      grant_type: grant,
      refresh_token: spent = '',
      token = '',
    } = await readFields<Record<string, string>>(request);
    if (deviceFlow[path]) return sendJson(response, deviceFlow[path]);
    if (path === '/oauth/revoke') {
      account.revoked.push(token);
      unspent.delete(token);
      return sendJson(response, {});
    }
    if (path !== '/oauth/token') return sendError(response, 404, 'Not found');
    if (grant === 'refresh_token' && !unspent.delete(spent)) {
      account.refused.push(spent);
      return sendJson(response, { error: { code: 'refresh_token_reused' } }, 401);
    }
    const tokens = { access_token: makeJwt(), id_token: makeJwt(), refresh_token: `rt_${randomUUID()}` };
    account.issued.push(tokens);
    unspent.add(tokens.refresh_token);
    valid.add(`Bearer ${tokens.access_token}`);
    sendJson(response, { ...tokens, token_type: 'Bearer', expires_in: LIFETIME_SECONDS });
  }

  const serveApi = servingDocuments(accountPaths, provider.handler);
  await Promise.all([
    lab.serve('auth.openai.com', refusingBadInput(authorize)),
    lab.serve('chatgpt.com', (request, response) => {
      if (!valid.has(request.headers.authorization ?? '')) {
        return sendError(response, 401, 'The token has expired.');
      }
      return serveApi(request, response);
    }),
  ]);
  return account;
}
