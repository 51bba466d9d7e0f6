// What the sandbox gets in place of a provider's token service.
import type { Endpoint, Renewal, SmallReply, SmallRequest } from '@sbx/egress';
import type { Broker } from '../preset/broker-schema.js';
import type { DataTable } from '../text/data-values.js';
import type { TokenKeeper } from './keeper.js';
import type { LoginNotices } from './notices.js';
import { isPlaceholder } from './placeholders.js';
import { NO_TOKEN } from './renewal.js';
import {
  buildRequest,
  describeGrant,
  describeRenewal,
  dropCredentials,
  isForm,
  parseTable,
  readGrantedTokens,
  readRequestFields,
  type Send,
} from './token-service.js';

export interface EndpointParts {
  broker: Broker;
  keeper: TokenKeeper;
  renewal: Renewal;
  notices: LoginNotices;
  send: Send;
  /** Whether the run began with its sign-in hosts open. */
  isSigningIn: boolean;
  maySignIn: () => boolean;
  onSignIn: () => void;
}

const SIGN_IN_GRANTS: unknown[] = ['authorization_code', 'urn:ietf:params:oauth:grant-type:device_code'];
const PASSED_HEADERS = /^(user-agent|originator|anthropic-beta)$/;

const reply = (body: unknown, status = 200): SmallReply => ({ status, body: JSON.stringify(body) });
const refuse = (message: string, status = 403): SmallReply =>
  reply({ error: 'access_denied', error_description: `sbx: ${message}`, message: `sbx: ${message}` }, status);

export function listLoginEndpoints(parts: EndpointParts): Endpoint[] {
  const { broker, notices, isSigningIn } = parts;
  const endpoints = Object.entries(broker.refuse ?? {}).map(([url, advice]): Endpoint => ({
    url,
    async answer() {
      const message = `the agent asked for a lasting credential, which would be inside the sandbox. ${advice}`;
      notices.once(message);
      return refuse(message);
    },
  }));
  // Otherwise its host, such as github.com, would be intercepted for nothing.
  if (isSigningIn || broker.renew) {
    endpoints.push({ url: broker.tokenUrl, answer: (request) => answerTokenRequest(request, parts) });
  }
  if (broker.exchange) {
    const answer = ({ headers }: SmallRequest) =>
      answerRenewal(String(headers.authorization).split(' ')[1], parts);
    endpoints.push({ url: broker.exchange.url, answer });
  }
  if (broker.revoke) {
    const answer = async (): Promise<SmallReply> => {
      notices.once(
        `the sandbox cannot end a login, so the next run has it again. To end it: ${notices.logoutCommand}`,
      );
      return reply({});
    };
    endpoints.push({ url: broker.revoke.url, answer });
  }
  return endpoints;
}

async function answerTokenRequest(request: SmallRequest, parts: EndpointParts): Promise<SmallReply> {
  const fields = readRequestFields(request);
  if (fields.grant_type === 'refresh_token') return answerRenewal(fields.refresh_token, parts);
  if (!SIGN_IN_GRANTS.includes(fields.grant_type)) {
    return refuse('only a sign-in or a renewal is allowed here.');
  }
  return parts.maySignIn() ? relaySignIn(request, fields, parts) : refuseSecondSignIn(parts.notices);
}

function refuseSecondSignIn(notices: LoginNotices): SmallReply {
  const message = `a sign-in was refused, because a login is stored. To change accounts, first run: ${notices.logoutCommand}`;
  notices.once(message);
  return refuse(message);
}

/** sbx renews when it needs to, so the agent just gets its placeholders again. */
async function answerRenewal(
  offered: unknown,
  { broker, keeper, renewal }: EndpointParts,
): Promise<SmallReply> {
  if (!isPlaceholder(offered, 'refresh')) return refuse('this token is not the one of the stored login.');
  if ((await renewal.current()) === NO_TOKEN) return refuse('there is no login.', 401);
  return reply(describeRenewal(keeper.tokens, broker));
}

async function relaySignIn(
  request: SmallRequest,
  fields: DataTable,
  parts: EndpointParts,
): Promise<SmallReply> {
  const { broker, keeper, notices, send } = parts;
  const headers = Object.fromEntries(
    Object.entries(request.headers).filter(([name]) => PASSED_HEADERS.test(name)),
  );
  // The body is rebuilt, so that the server cannot read another grant in it than the one that was checked.
  const rebuilt = buildRequest(isForm(request) ? { form: fields, headers } : { json: fields, headers });
  const { status, body } = await send(broker.tokenUrl, rebuilt);
  const answer = parseTable(body);
  if (!answer || status === 403) {
    notices.rejected(`${new URL(broker.tokenUrl).host} answered the sign-in with ${status}.`);
    return refuse(`the provider answered ${status}.`, 502);
  }
  const harmless = dropCredentials(answer) as DataTable;
  const tokens = readGrantedTokens(answer, broker);
  if (status !== 200 || !(tokens.access ?? tokens.refresh)) return reply(harmless, status);
  // Another sign-in may have finished meanwhile.
  if (!parts.maySignIn()) return refuseSecondSignIn(notices);
  keeper.grant(tokens);
  parts.onSignIn();
  return reply({ ...harmless, ...describeGrant(tokens, broker) });
}
