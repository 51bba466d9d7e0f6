import { sendRequest, type Endpoint, type Secret } from '@sbx/egress';
import { sharedLoginFile, unsharedLoginFile } from '../home/logins.js';
import { isPlainData, readHomeLogin, writeHomeLogin } from '../home/sync-login.js';
import type { BrokeredLogin } from '../policy/brokered-logins.js';
import type { RunRequest } from '../policy/request.js';
import type { DataTable } from '../text/data-values.js';
import { attempt } from '../text/errors.js';
import { listLoginEndpoints } from './endpoints.js';
import { TokenKeeper } from './keeper.js';
import { createLoginNotices } from './notices.js';
import { isPlaceholder } from './placeholders.js';
import { createLoginRenewal, NO_TOKEN } from './renewal.js';
import type { Send } from './token-service.js';
import { hasSameTokens, hideTokens } from './tokens.js';

/** One run's use of a login whose tokens stay outside. */
export interface OpenLogin {
  secrets: Secret[];
  endpoints: Endpoint[];
  /** Stores a sign-in once the agent has written its file. */
  poll(): void;
  close(): Promise<void>;
}

/** Puts the login's placeholders in the home, and returns what the proxy needs to stand in for them. */
export function openBrokeredLogin(
  { provider, hosts }: BrokeredLogin,
  { preset, host, project, policy, signingIn }: RunRequest,
  home: string,
  notify: (message: string) => void,
): OpenLogin {
  const { name, logins } = preset!;
  const login = logins![provider]!;
  const broker = login.broker!;
  const isSigningIn = policy.providers.some(
    (choice) => choice.name === provider && choice.mode === 'signing-in',
  );
  const shared = sharedLoginFile(name, provider, host);
  const own = isSigningIn ? unsharedLoginFile(name, provider, project, host) : shared;
  // `sbx login` starts afresh, and leaves the stored login as it is until the new one is whole.
  const files = { own, shared: signingIn ? undefined : shared };
  const send: Send = (url, request) =>
    sendRequest(url, request, { policy: policy.network, environment: host.environment });
  const keeper = new TokenKeeper(files, broker, host, send);
  const notices = createLoginNotices(host.sbx, `${name} --provider ${provider}`, broker, notify);
  const renewal = createLoginRenewal(keeper, broker, notices);

  const readWritten = (): DataTable | undefined => {
    const written = attempt(() => readHomeLogin(home, login));
    return written && isPlainData(written) ? written : undefined;
  };
  const hidden = hideTokens(keeper.fields, broker);
  const written = readWritten();
  // Another run may be using this home, so a file that serves is left alone.
  if (!written || !hasSameTokens(written, hidden, broker)) writeHomeLogin(home, login, hidden);

  let hasSignedIn = false;
  const maySignIn = (): boolean => {
    const { access, refresh } = keeper.tokens;
    return signingIn !== undefined || (isSigningIn && !access && !refresh);
  };
  const onSignIn = (): void => {
    hasSignedIn = true;
  };
  const secret = {
    value: keeper.tokens.access ?? NO_TOKEN,
    placeholder: NO_TOKEN,
    isPlaceholder: (text: string) => isPlaceholder(text, 'access'),
    renewal,
    // Only a gateway of the user's has such an address.
    overHttp: policy.providers.some(
      (choice) => choice.name === provider && choice.provider.baseUrl.startsWith('http:'),
    ),
  };
  return {
    secrets: hosts.map((each) => ({ ...secret, host: each })),
    endpoints: listLoginEndpoints({
      broker,
      keeper,
      renewal,
      notices,
      send,
      isSigningIn,
      maySignIn,
      onSignIn,
    }),
    poll() {
      const fields = keeper.isUnsaved && readWritten();
      if (fields) keeper.save(fields);
    },
    // Agents add the account's details after they have stored the tokens.
    close: () => keeper.close(hasSignedIn ? readWritten : undefined),
  };
}
