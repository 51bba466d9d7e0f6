import * as v from 'valibot';
import { isRecord, type KeyPath } from '../text/data-values.js';
import { messageOf } from '../text/errors.js';
import { ALLOW_RULES, entriesAt, EXCLUDE_RULES, mapEntriesAt, ruleOf } from './entries.js';
import { INSTALL_METHODS } from './install-schema.js';
import { presetSchema } from './schema.js';

export interface Problem {
  path: KeyPath;
  message: string;
}

/** Everything that keeps data from being a preset: its shape, and rules that do not parse. */
export function formatProblems(data: unknown): Problem[] {
  const badRules = mapEntriesAt(data, [...ALLOW_RULES, ...EXCLUDE_RULES]).flatMap((entry) => {
    try {
      ruleOf(entry);
      return [];
    } catch (error) {
      return [{ path: entry.path, message: messageOf(error) }];
    }
  });
  const badGateways = entriesAt(data, 'routes.gateways')
    .filter(({ value }) => isRecord(value) && 'variable' in value === 'field' in value)
    .map(({ path }) => ({ path, message: 'needs either variable or field, to say where the base URL is' }));
  // Through JSON, so that no two places share an object by a YAML alias.
  return [...shapeProblems(presetSchema, JSON.parse(JSON.stringify(data))), ...badRules, ...badGateways];
}

const MAX_UNKNOWN_KEYS = 50;

function shapeProblems(schema: v.GenericSchema, data: unknown): Problem[] {
  const problems: Problem[] = [];
  for (;;) {
    const issues = v.safeParse(schema, data, { message: wrongType }).issues ?? [];
    const unknown = issues.filter(({ expected }) => expected === 'never');
    if (unknown.length === 0 || problems.length > MAX_UNKNOWN_KEYS) {
      return [...problems, ...issues.flatMap(problemsOf)];
    }
    // The schema names one unknown key of a map at a time, so each is taken out to see the next.
    problems.push(...unknown.flatMap(problemsOf));
    for (const { path } of unknown) {
      Reflect.deleteProperty(path?.at(-1)?.input as object, path?.at(-1)?.key as string);
    }
  }
}

function wrongType({ expected, received }: v.BaseIssue<unknown>): string {
  if (expected === 'string') return `must be text, not ${received}. Put quotes around it.`;
  const wanted = { Array: 'a list', Object: 'a map' }[expected ?? ''] ?? expected;
  return `must be ${wanted}, not ${received}`;
}

function problemsOf({ path: steps, type, input, message }: v.BaseIssue<unknown>): Problem[] {
  const path = (steps?.map(({ key }) => key) ?? []) as KeyPath;
  if (type !== 'union' || path[0] !== 'install') return [{ path, message }];
  const method = Object.entries(INSTALL_METHODS).find(([key]) => isRecord(input) && key in input)?.[1];
  if (!method) return [{ path, message: `needs one of the keys ${Object.keys(INSTALL_METHODS).join(', ')}` }];
  return shapeProblems(method, input).map((problem) => ({ ...problem, path: [...path, ...problem.path] }));
}
