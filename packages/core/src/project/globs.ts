import { relative } from 'node:path';
import picomatch from 'picomatch';
import { expandPath, isWithin } from '../host/paths.js';
import type { PatternGrant } from '../policy/policy.js';

export interface Glob extends PatternGrant {
  matches: (path: string) => boolean;
  /** The part before the first wildcard, relative to the project. */
  base: string;
  /** The absolute path, when the pattern is one that lies outside the project. */
  outside?: string;
}

/** As in .gitignore: a pattern with no slash matches a name at any depth, any other a path from the root. */
export function compileGlob(grant: PatternGrant, project: string, home: string): Glob {
  const text = grant.pattern.replace(/(?<=.)(\/\*\*)?\/*$/, '');
  const absolute = expandPath(text, project, home);
  const isOutside = !isWithin(absolute, project);
  const fromRoot = isOutside ? text.replace(/^\//, '') : relative(project, absolute);
  const pattern = text.includes('/') || grant.pattern.endsWith('/**') ? fromRoot : `**/${text}`;
  const isMatch = picomatch(pattern || '*', { dot: true, nonegate: true });
  return {
    ...grant,
    // A name with brackets in it, such as [id].json, also stands for itself.
    matches: (path) => path === fromRoot || isMatch(path),
    base: picomatch.scan(pattern).base,
    outside: isOutside ? absolute : undefined,
  };
}
