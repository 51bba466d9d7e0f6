import * as v from 'valibot';
import { OAUTH_SERVICES, type OAuthService } from '../catalog/oauth.js';
import { isRecord } from '../text/data-values.js';
import type { Broker } from './broker-schema.js';
import { overlay, type PresetData } from './overlay.js';
import { oauthSchema, type OAuthClient } from './provider-schema.js';

/** Writes each login's `oauth` out as its rules and its broker. One with a fault stays, so that the checks can name it. */
export function expandOAuth(data: PresetData): PresetData {
  if (!isRecord(data.logins)) return data;
  const logins = Object.entries(data.logins).map(([provider, login]) => {
    if (!isRecord(login)) return [provider, login];
    const { oauth, ...rest } = login;
    if (!v.is(oauthSchema, oauth) || findOAuthProblem(provider, oauth)) return [provider, login];
    return [provider, overlay(describeLogin(OAUTH_SERVICES[provider]!, oauth), rest)];
  });
  return { ...data, logins: Object.fromEntries(logins) };
}

export function findOAuthProblem(provider: string, client: Partial<OAuthClient>): string | undefined {
  if (!Object.hasOwn(OAUTH_SERVICES, provider)) {
    return `sbx knows the OAuth of ${Object.keys(OAUTH_SERVICES).join(', ')} only. Describe this one under broker.`;
  }
  const { renews, exchange } = OAUTH_SERVICES[provider]!;
  if (renews && !client.clientId) return "needs the agent's clientId, to renew the token. Add it.";
  if (!exchange && client.exchangeHeaders) return `${provider} trades no token. Remove exchangeHeaders.`;
  return undefined;
}

function describeLogin(service: OAuthService, client: OAuthClient): PresetData {
  const { tokenUrl, allow, revoke, claims, exchange } = service;
  const { clientId = '', renewAs = 'json', exchangeHeaders, ...stored } = client;
  const broker: Broker = { tokenUrl, revoke, ...(claims && { claims }), ...stored };
  let { refresh } = service;
  if (service.renews) {
    const renewal = { grant_type: 'refresh_token', refresh_token: '{token}', client_id: clientId };
    broker.renew = { url: tokenUrl, [renewAs]: renewal };
    broker.revoke = { ...revoke, json: { ...revoke.json, client_id: clientId } };
  }
  if (exchange && exchangeHeaders) {
    broker.exchange = { url: exchange.url, headers: { authorization: 'Bearer {token}', ...exchangeHeaders } };
    broker.claims = exchange.claims;
    refresh = { ...refresh, [exchange.url.replace('https://', 'GET ')]: exchange.reason };
  }
  return { ...(allow && { allow }), ...(refresh && { refresh }), broker };
}
