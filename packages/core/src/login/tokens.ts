// Pure operations on a login's fields, which are stored as the agent would store them.
import { isDeepStrictEqual } from 'node:util';
import type { Broker } from '../preset/broker-schema.js';
import { isTable, mapScalars, type DataTable } from '../text/data-values.js';
import {
  isPlaceholder,
  makePlaceholder,
  PLACEHOLDER_EXPIRES_MS,
  readJwtClaims,
  ROLES,
  type Role,
} from './placeholders.js';

export interface Tokens extends Partial<Record<Role, string>> {
  /** When the access token ends, in milliseconds since the epoch. */
  expiresAt?: number;
}

/** The keys of `fields` are dotted paths themselves, such as `providers.acme`. */
function listValuesAt(fields: DataTable, path: string | undefined): unknown[] {
  const found: unknown[] = [];
  updateAt(fields, path, (value) => found.push(value));
  return found;
}

/** A copy with each existing value at a path replaced. Undefined drops it when the copy is written out. */
function updateAt(
  table: DataTable,
  path: string | undefined,
  update: (value: unknown) => unknown,
): DataTable {
  if (path === undefined) return table;
  const entries = Object.entries(table).map(([key, value]) => {
    const step = path.startsWith('*') ? '*' : key;
    if (path === step) return [key, update(value)];
    if (!path.startsWith(`${step}.`) || !isTable(value)) return [key, value];
    return [key, updateAt(value, path.slice(step.length + 1), update)];
  });
  return Object.fromEntries(entries) as DataTable;
}

const listTokens = (fields: DataTable, path: string | undefined): string[] =>
  listValuesAt(fields, path).filter((value): value is string => typeof value === 'string' && value !== '');

export function readTokens(fields: DataTable, { at }: Broker): Tokens {
  const [access, refresh, id] = ROLES.map((role) => listTokens(fields, at[role]).at(-1));
  const expiresAt =
    Number(listValuesAt(fields, at.expiresMs)[0]) ||
    Number(listValuesAt(fields, at.expiresSeconds)[0]) * 1000 ||
    Number(readJwtClaims(access ?? '')?.exp) * 1000 ||
    undefined;
  return { access, refresh, id, expiresAt };
}

function setExpiry(fields: DataTable, { at, omit = [] }: Broker, expiresAt = 0): DataTable {
  const kept = omit.reduce((left, path) => updateAt(left, path, () => undefined), fields);
  return updateAt(
    updateAt(kept, at.expiresMs, () => expiresAt),
    at.expiresSeconds,
    () => Math.floor(expiresAt / 1000),
  );
}

/** Replaces each token wherever it occurs, since agents keep second copies. */
function replaceTokens(
  fields: DataTable,
  broker: Broker,
  replace: (token: string, role: Role) => string,
): DataTable {
  const replacements = new Map<unknown, string>(
    ROLES.flatMap((role) =>
      listTokens(fields, broker.at[role]).map((token) => [token, replace(token, role)] as const),
    ),
  );
  return mapScalars(fields, (value) => replacements.get(value) ?? value) as DataTable;
}

/** The fields as the sandbox gets them. */
export function hideTokens(fields: DataTable, broker: Broker): DataTable {
  const hidden = replaceTokens(fields, broker, (token, role) => makePlaceholder(token, role, broker.claims));
  return setExpiry(hidden, broker, PLACEHOLDER_EXPIRES_MS);
}

/** The fields with these tokens. One that is not given stays as it is. */
export function setTokens(fields: DataTable, broker: Broker, tokens: Tokens): DataTable {
  const replaced = replaceTokens(fields, broker, (token, role) => tokens[role] ?? token);
  return setExpiry(replaced, broker, tokens.expiresAt);
}

/** Whether each token's place holds the placeholder for that very token, and nothing else. */
export function holdsPlaceholders(fields: DataTable, broker: Broker, tokens: Tokens): boolean {
  return ROLES.every((role) => {
    const path = broker.at[role];
    const held = listTokens(fields, path);
    if (path === undefined || tokens[role] === undefined) return held.length === 0;
    return held.length > 0 && held.every((text) => isPlaceholder(text, role));
  });
}

export const hasSameTokens = (one: DataTable, other: DataTable, { at }: Broker): boolean =>
  ROLES.every((role) => isDeepStrictEqual(listTokens(one, at[role]), listTokens(other, at[role])));
