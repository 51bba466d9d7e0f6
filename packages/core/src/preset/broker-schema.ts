import * as v from 'valibot';
import { about } from './schema-parts.js';

const url = v.pipe(v.string(), v.regex(/^https:\/\/[a-z0-9.-]+\/[\w./-]*$/, 'must be https://HOST/PATH'));
const field = v.pipe(v.string(), v.nonEmpty('must not be empty'));
const texts = v.record(v.string(), v.string());

const request = v.strictObject({
  url,
  json: v.optional(v.record(v.string(), v.union([v.string(), v.array(v.string())]))),
  form: v.optional(texts),
  headers: v.optional(texts),
});

export const brokerSchema = v.strictObject({
  tokenUrl: about("Where the agent's sign-in gets its tokens, by OAuth 2.", url),
  renew: v.optional(
    about('The OAuth request that renews them, with {token} for the refresh token.', request),
  ),
  exchange: v.optional(
    about(
      "In place of `renew`: a GET that trades the sign-in's {token} for `token` and `expires_at`.",
      request,
    ),
  ),
  revoke: v.optional(about('The request that ends the login, with {token}.', request)),
  refuse: v.optional(
    about('Addresses that would mint a credential, and what to do instead.', v.record(url, field)),
  ),
  at: about(
    "The fields of the login's file that hold each token and the expiry. * is any key.",
    v.strictObject({
      access: field,
      refresh: v.optional(field),
      id: v.optional(field),
      expiresMs: v.optional(field),
      expiresSeconds: v.optional(field),
    }),
  ),
  omit: v.optional(about('Fields that a renewal by sbx would leave out of date.', v.array(field))),
  claims: v.optional(
    about('Parts of a token that the agent reads, which its placeholder keeps.', v.array(field)),
  ),
});

export type Broker = v.InferOutput<typeof brokerSchema>;
export type BrokerRequest = v.InferOutput<typeof request>;
