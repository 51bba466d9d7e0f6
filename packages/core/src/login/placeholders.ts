import { PLACEHOLDER_MARK } from '../home/logins.js';
import { isTable, type DataTable } from '../text/data-values.js';
import { attempt } from '../text/errors.js';

export const ROLES = ['access', 'refresh', 'id'] as const;
export type Role = (typeof ROLES)[number];

/** The year 2100. The agent has no reason to renew a placeholder, so it is told that one lasts. */
export const PLACEHOLDER_EXPIRES_MS = 4_102_444_800_000;

const KNOWN_PREFIX = /^(sk-ant-[a-z]{3}\d\d-|github_pat_|gh[a-z]_)/;
// Its length is a multiple of four, so that it can stand as a JWT's signature.
const markOf = (role: Role): string => `${PLACEHOLDER_MARK}${role}`.padEnd(36, '0');

export const isPlaceholder = (text: unknown, role: Role): boolean =>
  typeof text === 'string' && /^\S+$/.test(text) && text.endsWith(markOf(role));

/** A stand-in that keeps a token's form and the named claims, and is the same after a renewal. */
export function makePlaceholder(token: string, role: Role, claims: string[] = []): string {
  const payload = readJwtClaims(token);
  if (payload) {
    const kept = Object.fromEntries(Object.entries(payload).filter(([name]) => claims.includes(name)));
    const parts = [
      { alg: 'RS256', typ: 'JWT' },
      { ...kept, exp: PLACEHOLDER_EXPIRES_MS / 1000 },
    ];
    return [...parts.map(encodeJwtPart), markOf(role)].join('.');
  }
  const pairs = token.split(';').filter((pair) => claims.some((name) => pair.startsWith(`${name}=`)));
  return [...pairs, `${KNOWN_PREFIX.exec(token)?.[0] ?? ''}${markOf(role)}`].join(';');
}

export function readJwtClaims(token: string): DataTable | undefined {
  const payload = /^[\w-]+\.([\w-]+)\.[\w-]+$/.exec(token)?.[1];
  const claims: unknown = payload && attempt(() => JSON.parse(Buffer.from(payload, 'base64url').toString()));
  return isTable(claims) ? claims : undefined;
}

/** Some agents decode a JWT as plain base64. With these characters escaped, both alphabets give the same text. */
function encodeJwtPart(part: object): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return Buffer.from(JSON.stringify(part).replace(/[>?~-\uffff]/g, escape)).toString('base64url');
}
