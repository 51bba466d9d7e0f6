// The wire format of a provider's token service: RFC 6749, and the exchange of a lasting token for a short one.
import type { SmallReply, SmallRequest } from '@sbx/egress';
import type { Broker, BrokerRequest } from '../preset/broker-schema.js';
import { isTable, type DataTable } from '../text/data-values.js';
import { attempt } from '../text/errors.js';
import { fillTemplate } from '../text/template.js';
import { makePlaceholder, PLACEHOLDER_EXPIRES_MS, type Role } from './placeholders.js';
import type { Tokens } from './tokens.js';

export type Send = (url: string, request: SmallRequest) => Promise<SmallReply>;

const FORM = 'application/x-www-form-urlencoded';
const LOOKS_LIKE_CREDENTIAL = /(token|key|secret|password|credential)s?$/i;
const PLACEHOLDER_LIFETIME_SECONDS = 30 * 24 * 3600;

/** The server refused, as opposed to being out of reach. */
export class RejectedError extends Error {
  readonly status: number;

  constructor(url: string, status: number) {
    super(`${new URL(url).host} answered ${status}.`);
    this.status = status;
  }
}

export function parseTable(text: string): DataTable | undefined {
  const parsed: unknown = attempt(() => JSON.parse(text));
  return isTable(parsed) ? parsed : undefined;
}

export const isForm = ({ headers }: SmallRequest): boolean =>
  String(headers['content-type']).startsWith(FORM);

export const readRequestFields = (request: SmallRequest): DataTable =>
  isForm(request) ? Object.fromEntries(new URLSearchParams(request.body)) : (parseTable(request.body) ?? {});

export function buildRequest({
  json,
  form,
  headers,
}: {
  json?: DataTable;
  form?: DataTable;
  headers?: SmallRequest['headers'];
}): SmallRequest {
  const always = { accept: 'application/json', 'user-agent': 'sbx', ...headers };
  if (!json && !form) return { method: 'GET', headers: always, body: '' };
  const body = form ? String(new URLSearchParams(form as Record<string, string>)) : JSON.stringify(json);
  return { method: 'POST', headers: { ...always, 'content-type': form ? FORM : 'application/json' }, body };
}

/** Sends a request that a preset describes, and returns the fields of its reply. */
export async function callService(described: BrokerRequest, token: string, send: Send): Promise<DataTable> {
  const { status, body } = await send(described.url, buildRequest(fillTemplate(described, { token })));
  if (status < 200 || status > 299) throw new RejectedError(described.url, status);
  return parseTable(body) ?? {};
}

const textOf = (value: unknown): string | undefined => (typeof value === 'string' && value) || undefined;

export function readGrantedTokens(reply: DataTable, { exchange }: Broker): Tokens {
  if (exchange) return { refresh: textOf(reply.access_token) };
  return {
    access: textOf(reply.access_token),
    refresh: textOf(reply.refresh_token),
    id: textOf(reply.id_token),
    expiresAt: Date.now() + Number(reply.expires_in) * 1000 || undefined,
  };
}

export async function fetchNewTokens(broker: Broker, refresh: string, send: Send): Promise<Tokens> {
  const described = (broker.exchange ?? broker.renew)!;
  const reply = await callService(described, refresh, send);
  const tokens = broker.exchange
    ? { access: textOf(reply.token), expiresAt: Number(reply.expires_at) * 1000 || undefined }
    : readGrantedTokens(reply, broker);
  if (!tokens.access) throw new Error(`${new URL(described.url).host} sent no token.`);
  return tokens;
}

/** Drops whatever may be a credential, known or not. */
export function dropCredentials(reply: unknown): unknown {
  if (Array.isArray(reply)) return reply.map(dropCredentials);
  if (!isTable(reply)) return reply;
  const kept = Object.entries(reply).filter(([name]) => !LOOKS_LIKE_CREDENTIAL.test(name));
  return Object.fromEntries(kept.map(([name, value]) => [name, dropCredentials(value)]));
}

function hide(tokens: Tokens, role: Role, { claims }: Broker): string | undefined {
  const token = tokens[role];
  return token && makePlaceholder(token, role, claims);
}

export function describeGrant(tokens: Tokens, broker: Broker): DataTable {
  if (broker.exchange) return { access_token: hide(tokens, 'refresh', broker) };
  return {
    access_token: hide(tokens, 'access', broker),
    refresh_token: hide(tokens, 'refresh', broker),
    id_token: hide(tokens, 'id', broker),
  };
}

export function describeRenewal(tokens: Tokens, broker: Broker): DataTable {
  if (broker.exchange) {
    return { token: hide(tokens, 'access', broker), expires_at: PLACEHOLDER_EXPIRES_MS / 1000 };
  }
  return { ...describeGrant(tokens, broker), token_type: 'Bearer', expires_in: PLACEHOLDER_LIFETIME_SECONDS };
}
