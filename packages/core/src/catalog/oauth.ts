/** The facts of a provider's OAuth service that hold for every client. */
export interface OAuthService {
  tokenUrl: string;
  /** Rules for the login step, and for every run that uses the login. */
  allow?: Record<string, string>;
  refresh?: Record<string, string>;
  /** Its tokens expire, and the client's id renews and revokes them. */
  renews?: boolean;
  revoke: { url: string; json: Record<string, string | string[]> };
  claims?: string[];
  /** Where some clients trade the sign-in's token for a short-lived one. */
  exchange?: { url: string; reason: string; claims: string[] };
}

const REVOCATION = { token: '{token}', token_type_hint: 'refresh_token' };

export const OAUTH_SERVICES: Record<string, OAuthService> = {
  anthropic: {
    tokenUrl: 'https://platform.claude.com/v1/oauth/token',
    refresh: { 'POST platform.claude.com/v1/oauth/token': 'gets and renews the token' },
    renews: true,
    revoke: { url: 'https://platform.claude.com/v1/oauth/token/revoke', json: REVOCATION },
  },
  chatgpt: {
    tokenUrl: 'https://auth.openai.com/oauth/token',
    allow: { 'POST auth.openai.com/api/accounts/deviceauth/*': 'the device flow' },
    refresh: {
      'POST auth.openai.com/oauth/token': 'gets and renews the token',
      'POST auth.openai.com/oauth/revoke': 'ends the login',
    },
    renews: true,
    revoke: { url: 'https://auth.openai.com/oauth/revoke', json: REVOCATION },
    claims: [
      'email',
      'chatgpt_account_id',
      'chatgpt_compute_residency',
      'https://api.openai.com/auth',
      'https://api.openai.com/profile',
    ],
  },
  copilot: {
    tokenUrl: 'https://github.com/login/oauth/access_token',
    allow: {
      'POST github.com/login/device/code': 'starts the device flow',
      'POST github.com/login/oauth/access_token': 'gets the token',
    },
    revoke: { url: 'https://api.github.com/credentials/revoke', json: { credentials: ['{token}'] } },
    exchange: {
      url: 'https://api.github.com/copilot_internal/v2/token',
      reason: "trades the GitHub token for Copilot's",
      claims: ['proxy-ep'],
    },
  },
};
