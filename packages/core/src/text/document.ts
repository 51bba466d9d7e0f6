import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit, type Document } from 'yaml';
import type { KeyPath } from './data-values.js';
import { findExcess } from './document-limits.js';
import { blankJsonComments, replacePastedSpaces } from './document-syntax.js';
import { messageOf, SbxError } from './errors.js';
import { printable } from './printable.js';

const MAX_EXPANDED_BYTES = 2_000_000;

/** Likely causes of a syntax error, which the parser's own message does not name. */
const HINTS: [sign: RegExp, hint: string][] = [
  [/^```/m, ' Remove the ``` lines that came with it from Markdown.'],
  [/^[ \t]*\/[/*]/m, ' Comments with // are read only in valid JSON. In YAML, write #.'],
];

export interface DataDocument {
  data: unknown;
  document: Document;
  /** `file:line: key` for a place in the data. */
  locate: (path: KeyPath) => string;
}

/** Parses YAML, or JSON with comments, as plain data, keeping the line of each key for messages. */
export function parseData(saved: string, file: string): DataDocument {
  // DOS editors end a file with Ctrl-Z.
  const text = blankJsonComments(replacePastedSpaces(saved.endsWith('\x1a') ? saved.slice(0, -1) : saved));
  const excess = findExcess(text);
  if (excess) {
    const line = text.slice(0, excess.offset).split('\n').length;
    throw new SbxError('bad-config', `${printable(file)}:${line}: ${excess.problem}.`);
  }
  const lineCounter = new LineCounter();
  const place = (offset = 0): string => `${printable(file)}:${lineCounter.linePos(offset).line || 1}`;
  const document = parseDocument(text, {
    lineCounter,
    prettyErrors: false,
    merge: true,
    stringKeys: true,
    uniqueKeys: false,
  });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    const [, hint = ''] = HINTS.find(([sign]) => sign.test(text)) ?? [];
    throw new SbxError('bad-config', `${place(problem.pos[0])}: ${printable(problem.message)}.${hint}`);
  }
  refuseRepeatedKeys(document, place);
  const locate = (path: KeyPath): string => {
    const key = printable(path.filter((step) => typeof step === 'string').join('.'));
    return place(offsetOf(document.contents, path)) + (key ? `: ${key}` : '');
  };
  return { data: expand(document, text, place), document, locate };
}

/** The library's own check compares each key with all before it, which takes seconds for a large map. */
function refuseRepeatedKeys(document: Document, place: (offset?: number) => string): void {
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const key of items.map((pair) => pair.key).filter(isScalar)) {
        if (seen.has(key.value)) {
          throw new SbxError('bad-config', `${place(key.range?.[0])}: Map keys must be unique.`);
        }
        seen.add(key.value);
      }
    },
  });
}

function expand(document: Document, text: string, place: (offset?: number) => string): unknown {
  const tooLarge = `${place()}: its aliases expand past the limit of 2 MB or 100 uses. Write the values out.`;
  let data: unknown;
  try {
    data = document.toJS({ maxAliasCount: 100 });
  } catch (error) {
    const alias = /^Unresolved alias.*: (.+)$/.exec(messageOf(error))?.[1];
    const unquoted = `${place(text.indexOf(`*${alias}`))}: put quotes around "*${printable(alias ?? '')}".`;
    throw new SbxError('bad-config', alias ? unquoted : tooLarge);
  }
  if (exceeds(data, MAX_EXPANDED_BYTES)) throw new SbxError('bad-config', tooLarge);
  return data;
}

// Counts as it goes, because an alias can make the data circular.
function exceeds(data: unknown, limit: number): boolean {
  let size = 0;
  const pending = [data];
  while (pending.length > 0 && size <= limit) {
    const value = pending.pop();
    if (typeof value === 'string') size += value.length;
    if (typeof value !== 'object' || value === null) continue;
    for (const [key, item] of Object.entries(value)) {
      size += Array.isArray(value) ? 1 : key.length + 1;
      pending.push(item);
    }
  }
  return size > limit;
}

function offsetOf(node: unknown, [step, ...rest]: KeyPath): number | undefined {
  if (isSeq(node) && typeof step === 'number') {
    const item = node.items[step];
    return offsetOf(item, rest) ?? (isNode(item) ? item.range?.[0] : undefined);
  }
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
  return pair && (offsetOf(pair.value, rest) ?? (isNode(pair.key) ? pair.key.range?.[0] : undefined));
}
