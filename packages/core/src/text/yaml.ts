import { LineCounter, parseDocument, Schema, stringify, visit, type Document, type ScalarTag } from 'yaml';
import { MalformedDataError, Verbatim } from './data-values.js';

const VERBATIM_TAG: ScalarTag = {
  tag: 'verbatim',
  default: true,
  identify: (value) => value instanceof Verbatim,
  resolve: (source) => source,
  stringify: ({ value }) => (value as Verbatim).source,
};

export function parseYaml(text: string, exact: boolean): unknown {
  const lineCounter = new LineCounter();
  const fail = (offset: number, problem: string): never => {
    throw new MalformedDataError('yaml', lineCounter.linePos(offset).line || 1, problem);
  };
  // The check for repeated keys takes quadratic time, and many readers allow them.
  const document = parseDocument(text, { lineCounter, merge: true, uniqueKeys: false, logLevel: 'error' });
  const [error] = document.errors;
  if (error) fail(error.pos[0], error.code.toLowerCase().replaceAll('_', ' '));
  checkAliases(document, fail);
  if (exact) keepSpellings(document);
  try {
    return document.toJS({ maxAliasCount: 1000 }) ?? {};
  } catch {
    return fail(0, 'its aliases cannot be expanded');
  }
}

// `compat` quotes a string such as "no", which a reader of YAML 1.1 would take for false.
export const stringifyYaml = (data: unknown): string =>
  stringify(data, {
    compat: 'yaml-1.1',
    customTags: [VERBATIM_TAG],
    aliasDuplicateObjects: false,
    lineWidth: 0,
  });

function checkAliases(document: Document, fail: (offset: number, problem: string) => never): void {
  const anchors = new Map<string, unknown>();
  visit(document, {
    Value(_key, node) {
      if (node.anchor) anchors.set(node.anchor, node);
    },
    Alias(_key, { source, range }, ancestors) {
      const target = anchors.get(source);
      if (!target) fail(range?.[0] ?? 0, 'an alias with no anchor');
      if (ancestors.some((node) => node === target)) fail(range?.[0] ?? 0, 'an alias that contains itself');
    },
  });
}

function keepSpellings(document: Document): void {
  const { tags } = new Schema({ schema: 'yaml-1.1' });
  visit(document, {
    Scalar(key, node) {
      const { source, value } = node;
      if (key === 'key' || node.type !== 'PLAIN' || node.tag || !source || value === null) return;
      const isAmbiguous =
        typeof value === 'string' ? tags.some((tag) => tag.test?.test(source)) : source !== String(value);
      if (isAmbiguous) node.value = new Verbatim(source);
    },
  });
}
