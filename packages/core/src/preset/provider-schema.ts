// The sections of the preset format that say how an agent reaches its providers.
import * as v from 'valibot';
import { DIALECTS } from '../catalog/dialects.js';
import { brokerSchema } from './broker-schema.js';
import {
  about,
  env,
  files,
  object,
  oneOf,
  optionalField,
  rules,
  text,
  variable,
  words,
} from './schema-parts.js';

export const providerSetup = object({
  keys: optionalField('More variables of the host that may hold the key.', v.array(variable)),
  keyAs: optionalField('The variable in which this agent expects the key.', variable),
  requires: optionalField('Variables without which this provider cannot be used.', v.array(variable)),
  allow: optionalField('More rules that this agent needs, and why. Their hosts get the key too.', rules),
  exclude: optionalField('Rules that are refused quietly when this provider is chosen, and why.', rules),
  defaultModel: optionalField('The {model} when the user names none.', text),
  env: v.optional(env),
  files: v.optional(files),
  arguments: v.optional(words),
});

export const namedProviderSetup = object({
  ...providerSetup.entries,
  dialect: optionalField('The entry of `dialects` to start from, or none.', oneOf([...DIALECTS, 'none'])),
});

export const DIALECT_KEYS = [...DIALECTS, 'local', 'all'];

// No address, port or single label: those lead to this machine or its network.
const HOST = String.raw`([a-z0-9][a-z0-9-]*\.)+(?!(localhost|local|internal)(/|$))[a-z]{2,}`;
const matching = (pattern: RegExp, message: string) => v.pipe(v.string(), v.regex(pattern, message));

export const vendorProvider = object({
  title: about('Its name in messages.', matching(/^\w[\w .'&+-]{0,39}$/, 'must be a short, plain name')),
  baseUrl: about(
    "Where the agent's requests start.",
    matching(
      new RegExp(String.raw`^https://${HOST}(/[\w-][\w.-]*)*$`),
      'must be https://HOST or https://HOST/PATH, with a public name and no port or final slash',
    ),
  ),
  hosts: optionalField(
    'More hosts that serve the same paths, and get the key.',
    v.array(matching(new RegExp(`^${HOST}$`), 'must be the exact, public name of a host')),
  ),
  dialect: optionalField('The wire format that it speaks, whose paths are then allowed.', oneOf(DIALECTS)),
  paths: optionalField(
    'More of what talking to a model takes, as METHOD /path under the base URL.',
    v.array(matching(/^[A-Z]+(,[A-Z]+)* \/\S*$/, 'must be METHOD /path, such as POST /chat')),
  ),
  key: optionalField('The variable that holds its key. Without one, it needs a login.', variable),
  header: optionalField(
    'The header that carries the key, when it is not Authorization: Bearer.',
    matching(
      /^[\w-]*([Kk]ey|[Tt]oken|[Aa]uth)[\w-]*$/,
      'must be the name of a header for a key, such as x-api-key',
    ),
  ),
});

const { at, omit, refuse } = brokerSchema.entries;

export const oauthSchema = object({
  clientId: optionalField("The agent's OAuth client id.", text),
  renewAs: optionalField('How the agent encodes a renewal. The default is json.', oneOf(['json', 'form'])),
  exchangeHeaders: optionalField(
    "For an agent that trades the sign-in's token for a short-lived one: the headers that it adds.",
    v.record(v.string(), v.string()),
  ),
  at,
  omit,
  refuse,
});

export type VendorProvider = v.InferOutput<typeof vendorProvider>;
export type OAuthClient = v.InferOutput<typeof oauthSchema>;
