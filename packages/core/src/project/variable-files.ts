import { parse } from 'dotenv';
import { matchesGlob } from '#egress/rules/path.js';
import { keyVariables } from '../catalog/providers.js';
import { knownVendorKeys } from '../host/installation.js';
import { decodeText } from '../host/text-file.js';
import type { Policy } from '../model/policy.js';

export interface Selection {
  /** A variable file with only the chosen variables, and none of the comments. */
  text: string;
  names: string[];
  /** Variables that are left out, although a chosen value refers to them. */
  missing: string[];
  /** Providers' keys that a pattern matched. */
  keys: string[];
}

/** The part of a variable file that `--reveal-var` shows. It is written anew, so that nothing else comes along. */
export function selectVariables(
  bytes: Buffer,
  patterns: string[],
  { secrets, routes }: Pick<Policy, 'secrets' | 'routes'>,
): Selection {
  const source = decodeText(bytes);
  const values = parse(source);
  const matched = Object.keys(values).filter((name) => patterns.some((each) => matchesGlob(each, name)));
  const allKeys = new Set([
    ...keyVariables(),
    ...knownVendorKeys(),
    ...secrets.flatMap(({ name, variable }) => [name, variable]),
    ...routes.flatMap(({ keys }) => keys),
  ]);
  const keyValues = new Set([...allKeys].map((name) => values[name]).filter(Boolean));
  const isKey = (name: string): boolean => allKeys.has(name) || keyValues.has(values[name]);
  const names = new Set(matched.filter((name) => !isKey(name)));
  const styles = findStyles(source);
  const lines = [...names].map((name) => {
    const { prefix = '', quote = '' } = styles.get(name) ?? {};
    return `${prefix}${name}=${quote}${values[name]}${quote}\n`;
  });
  const referred = [...names].flatMap((name) =>
    Array.from(values[name]?.matchAll(/\$\{?(\w+)/g) ?? [], ([, other = '']) => other),
  );
  return {
    text: lines.join(''),
    names: [...names],
    missing: [...new Set(referred)].filter((name) => Object.hasOwn(values, name) && !names.has(name)),
    keys: matched.filter(isKey),
  };
}

/** Shells and Compose treat a value by its `export` and its quotes, which the parser does not report. */
function findStyles(source: string): Map<string, { prefix: string; quote: string }> {
  const starts = source.matchAll(/^[ \t]*(export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*(['"`]?)/gm);
  return new Map(
    Array.from(starts, ([, exported, name = '', quote = '']) => [
      name,
      { prefix: exported ? 'export ' : '', quote },
    ]),
  );
}
