import type { Renewal } from '@sbx/egress';
import type { Broker } from '../preset/broker-schema.js';
import { messageOf } from '../text/errors.js';
import type { TokenKeeper } from './keeper.js';
import type { LoginNotices } from './notices.js';
import { makePlaceholder } from './placeholders.js';
import { RejectedError } from './token-service.js';

const RENEW_EARLY_MS = 60_000;
// The sandbox decides how many requests there are, so it must not decide how many renewals there are.
const PAUSE_MS = 30_000;
/** Stands for the token while there is no login. The agent knows how to show the provider's own 401. */
export const NO_TOKEN = makePlaceholder('', 'access');

/** Gives the proxy a login's access token: renewed shortly before it ends, and after a 401. */
export function createLoginRenewal(keeper: TokenKeeper, broker: Broker, notices: LoginNotices): Renewal {
  const canRenew = Boolean(broker.renew ?? broker.exchange);
  let failedAt = 0;
  let afterRejection: { token?: string; at: number } | undefined;

  async function renew(stale: string | undefined): Promise<void> {
    if (!canRenew || Date.now() - failedAt < PAUSE_MS) return;
    try {
      await keeper.renew(stale);
    } catch (error) {
      failedAt = Date.now();
      const isRefusal = error instanceof RejectedError && error.status < 500;
      if (isRefusal) notices.rejected(`the login could not be renewed: ${error.message}`);
      else notices.once(`the login could not be renewed: ${messageOf(error)}`);
    }
  }

  return {
    async current() {
      const { access, refresh, expiresAt = Infinity } = keeper.tokens;
      if (refresh && (!access || expiresAt - RENEW_EARLY_MS < Date.now())) await renew(access);
      return keeper.tokens.access ?? NO_TOKEN;
    },
    async rejected(token) {
      if (token === NO_TOKEN) return notices.loggedOut();
      if (afterRejection?.token !== token || Date.now() - afterRejection.at > PAUSE_MS) await renew(token);
      const { access } = keeper.tokens;
      if (access !== token) afterRejection = { token: access, at: Date.now() };
    },
    refused(status) {
      if (keeper.tokens.access) notices.rejected(`a request with the login was answered with ${status}.`);
    },
  };
}
