import { join, relative } from 'node:path';
import type { CaseProbe } from '../host/letter-case.js';
import { expandPath } from '../host/paths.js';
import { isWithin } from '../model/paths.js';
import type { PatternGrant } from '../model/policy.js';
import { SbxError } from '../text/errors.js';
import { printable } from '../text/printable.js';
import { compileMatcher } from './glob-matcher.js';
import picomatch from 'picomatch';

export interface Glob extends PatternGrant {
  matches: (path: string) => boolean;
  /** The part before the first wildcard, relative to the project. */
  base: string;
  /** The absolute path, when the pattern is one that lies outside the project. */
  outside?: string;
}

/**
 * As in .gitignore: a pattern with no slash matches a name at any depth, any other a path from the root.
 * With a probe, it matches in any case wherever the folder ignores case.
 */
export function compileGlob(grant: PatternGrant, project: string, home: string, probe?: CaseProbe): Glob {
  const text = grant.pattern.replace(/(?<=.)(\/\*\*)?\/*$/, '');
  const absolute = expandPath(text, project, home);
  const isOutside = !isWithin(absolute, project);
  const fromRoot = isOutside ? text.replace(/^\//, '') : relative(project, absolute);
  const pattern = text.includes('/') || grant.pattern.endsWith('/**') ? fromRoot : `**/${text}`;
  const isMatch = matcherFor(pattern || '*', grant.source, false);
  const isMatchInAnyCase = probe && matcherFor(pattern || '*', grant.source, true);
  const matches = (path: string): boolean => {
    // A name with brackets in it, such as [id].json, also stands for itself.
    if (path === fromRoot) return true;
    if (!isMatchInAnyCase) return isMatch(path);
    if (!isMatchInAnyCase(path)) return false;
    return isMatch(path) || probe.firstIgnoringCase(project, join(project, path)) !== undefined;
  };
  return {
    ...grant,
    matches,
    base: picomatch.scan(pattern).base,
    outside: isOutside ? absolute : undefined,
  };
}

function matcherFor(pattern: string, source: string, ignoreCase: boolean): (path: string) => boolean {
  try {
    return compileMatcher(pattern, { ignoreCase });
  } catch (error) {
    throw error instanceof SbxError
      ? new SbxError(error.code, `${printable(source)}: ${error.message}`)
      : error;
  }
}
