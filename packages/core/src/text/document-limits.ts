import { Lexer, Parser, type CST } from 'yaml';

const MAX_DEPTH = 64;
const MAX_KEYS = 5000;
const MAX_ALIASES = 1000;

/**
 * Reads tokens until the text passes a limit, and says which and where. The YAML library builds data by recursion,
 * and looks up each alias among all nodes, so it must not be given such a text.
 */
export function findExcess(text: string): { offset: number; problem: string } | undefined {
  const parser = new Parser();
  let aliases = 0;
  for (const lexeme of new Lexer().lex(text)) {
    // The parser advances only as its output is consumed.
    Array.from(parser.next(lexeme));
    if (lexeme.startsWith('*') && parser.stack.at(-1)?.type !== 'block-scalar') aliases++;
    const problem = describeExcess(parser.stack, aliases);
    if (problem) return { offset: parser.offset, problem };
  }
  return undefined;
}

function describeExcess(open: CST.Token[], aliases: number): string | undefined {
  if (open.length > MAX_DEPTH) return `it nests past the limit of ${MAX_DEPTH} levels. Check its brackets`;
  if (aliases > MAX_ALIASES) return `it is over the limit of ${MAX_ALIASES} aliases. Write the values out`;
  if (open.some(hasTooManyKeys)) return `a map is over the limit of ${MAX_KEYS} keys. Make it smaller`;
  return undefined;
}

function hasTooManyKeys(token: CST.Token): boolean {
  const isMap =
    token.type === 'block-map' || (token.type === 'flow-collection' && token.start.source === '{');
  return isMap && token.items.length > MAX_KEYS;
}
