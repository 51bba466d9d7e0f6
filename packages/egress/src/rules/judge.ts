import type { Reason, Verdict } from './decision.js';
import { decodeCanonicalPath, matchesGlob } from './path.js';
import { exactHost } from './pattern.js';
import type { Row } from './table.js';
import type { Target } from './target.js';

/** The rules that cover one host and port. */
export interface Matches {
  allow: Row[];
  deny: Row[];
  exclude: Row[];
}

export const allow = (reason: Reason, row: Row): Verdict => ({ action: 'allow', reason, entry: row.entry });

export const deny = (reason: Reason, row?: Row): Verdict =>
  row ? { action: 'deny', reason, entry: row.entry } : { action: 'deny', reason };

/** Applies deny rules, exclusions and allow rules to a connection, in that order. */
export function judgeConnection(matches: Matches): Verdict {
  const denial = matches.deny.find(isHostRule);
  if (denial) return deny('denied', denial);
  const grants = effectiveGrants(matches);
  const exclusion = matches.exclude.find(isHostRule);
  const grant = exclusion ? grants.find(isExact) : grants[0];
  if (grant) return allow(isHostRule(grant) ? 'allowed' : 'some-paths', grant);
  return exclusion ? deny('excluded', exclusion) : deny('not-listed');
}

/** The same order for one request on a connection that is allowed and has path rules. */
export function judgeRequest(matches: Matches, { method = 'GET', path: rawPath = '/' }: Target): Verdict {
  // npm asks for `/@scope%2fname`. How a server reads that slash cannot matter to a rule for all paths.
  const isForAllPaths =
    matches.deny.length + matches.exclude.length === 0 &&
    matches.allow.some((row) => hasMethod(row, method) && globOf(row) === '/*');
  const path = decodeCanonicalPath(isForAllPaths ? rawPath.replace(/(\/@[\w.-]+)%2f/i, '$1/') : rawPath);
  if (path === undefined) return deny('bad-path');
  const blocks = (row: Row) => hasMethod(row, method) && coversLoosely(row, path);
  const denial = matches.deny.find(blocks);
  if (denial) return deny('denied', denial);

  const permits = (row: Row) => hasMethod(row, method) && matchesGlob(globOf(row), path);
  const permitting = matches.allow.filter(permits);
  const exclusion = matches.exclude.find(
    (row) => blocks(row) && !permitting.some((grant) => overrides(grant, row)),
  );
  if (exclusion) return deny('excluded', exclusion);
  const grant = effectiveGrants(matches).find(permits);
  return grant ? allow('allowed', grant) : deny('path-not-listed');
}

/** Whether the requests to this host and port must be judged one by one. */
export function hasPathRules(matches: Matches): boolean {
  return ![...effectiveGrants(matches), ...matches.deny, ...matches.exclude].every(isHostRule);
}

/** Path rules limit a host. Only a pathless rule that names the host exactly lifts that limit. */
function effectiveGrants({ allow: rows }: Matches): Row[] {
  const whole = rows.filter((row) => isHostRule(row) && isExact(row));
  if (whole.length > 0) return whole;
  return rows.every(isHostRule) ? rows : rows.filter((row) => !isHostRule(row));
}

/** An exclusion yields to a rule for that very host whose path lies within the excluded one. */
function overrides(grant: Row, exclusion: Row): boolean {
  return isExact(grant) && matchesGlob(globOf(exclusion), globOf(grant));
}

/** Many servers ignore case and a trailing slash, so a rule that blocks ignores them too. */
function coversLoosely(row: Row, path: string): boolean {
  const glob = globOf(row).toLowerCase();
  const bare = path.toLowerCase().replace(/\/$/, '');
  return matchesGlob(glob, bare) || matchesGlob(glob, `${bare}/`);
}

const isHostRule = (row: Row) => row.path === undefined;
const isExact = (row: Row) => exactHost(row.host) !== undefined;
const hasMethod = (row: Row, method: string) => row.methods?.includes(method) ?? true;
const globOf = (row: Row) => decodeURIComponent(row.path ?? '/*');
