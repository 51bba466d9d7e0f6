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

export interface Tokens {
  accessToken: string;
  refreshToken: string;
}

export interface ClaudeAccount {
  /** What to paste at the login prompt. */
  readonly loginCode: string;
  /** Seconds that the next access token claims to last. */
  expiresIn: number;
  /** What the next token may do. Without `user:inference`, it is a Console account's. */
  scope: string;
  /** Every pair handed out, the newest last. */
  readonly issued: Tokens[];
  /** Refresh tokens that were refused, being spent or unknown. A real user would have been logged out. */
  readonly refused: string[];
  /** A fresh pair, for a test that writes the login file itself. */
  issue(): Tokens;
  readonly revoked: string[];
  /** Makes the model host answer 401 to every access token so far. */
  expire(): void;
}

const user = { uuid: '00000000-0000-4000-8000-000000000001', email: 'tester@example.com' };
const organization = { uuid: '00000000-0000-4000-8000-000000000002', name: 'Testers' };

const accountPaths: Record<string, object> = {
  '/api/oauth/profile': {
    account: { ...user, display_name: 'Tester', has_claude_max: true },
    organization: {
      ...organization,
      organization_type: 'claude_max',
      rate_limit_tier: 'default_claude_max_5x',
    },
  },
  '/api/oauth/claude_cli/roles': { organization_role: 'admin', organization_name: organization.name },
};

/** Serves a Claude subscription: platform.claude.com, and api.anthropic.com with `provider` as its model. */
export async function serveClaudeAccount(
  lab: Lab,
  { provider }: { provider: Provider },
): Promise<ClaudeAccount> {
  const unspent = new Set<string>();
  const expired = new Set<string>();
  const account: ClaudeAccount = {
    loginCode: 'mock-code#mock-state',
    expiresIn: 8 * 3600,
    scope: 'user:inference user:profile user:sessions:claude_code user:mcp_servers',
    issued: [],
    refused: [],
    revoked: [],
    expire() {
      for (const { accessToken } of account.issued) expired.add(`Bearer ${accessToken}`);
    },
    issue() {
      const tokens = {
        accessToken: `sk-ant-oat01-${randomUUID()}`,
        refreshToken: `sk-ant-ort01-${randomUUID()}`,
      };
      unspent.add(tokens.refreshToken);
      account.issued.push(tokens);
      return tokens;
    },
  };

  async function platform(request: IncomingMessage, response: ServerResponse) {
    if (pathOf(request) === '/v1/oauth/hello') return sendJson(response, { message: 'hello' });
    if (pathOf(request) === '/v1/oauth/token/revoke') {
      const { token } = await readFields<{ token: string }>(request);
      account.revoked.push(token);
      unspent.delete(token);
      return sendJson(response, {});
    }
    if (pathOf(request) !== '/v1/oauth/token') return sendError(response, 404, 'Not found');
    const { grant_type: grant, refresh_token: token = '' } =
      await readFields<Record<string, string>>(request);
    if (grant === 'refresh_token' && !unspent.delete(token)) {
      account.refused.push(token);
      return sendJson(
        response,
        { error: 'invalid_grant', error_description: 'Refresh token not found' },
        400,
      );
    }
    sendJson(response, tokenReply(account.issue(), account));
  }

  const serveApi = servingDocuments(accountPaths, provider.handler);
  await Promise.all([
    lab.serve('platform.claude.com', refusingBadInput(platform)),
    lab.serve('api.anthropic.com', (request, response) => {
      if (expired.has(request.headers.authorization ?? '')) {
        return sendError(response, 401, 'The token has expired.');
      }
      return serveApi(request, response);
    }),
  ]);
  return account;
}

function tokenReply({ accessToken, refreshToken }: Tokens, { expiresIn, scope }: ClaudeAccount) {
  return {
    token_type: 'Bearer',
    access_token: accessToken,
    refresh_token: refreshToken,
    expires_in: expiresIn,
    scope,
    account: { uuid: user.uuid, email_address: user.email },
    organization,
  };
}
