// The package's main file is UMD, whose imports a bundler cannot follow.
import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser/lib/esm/main.js';
import { MalformedDataError } from './data-values.js';

export function parseJsonWithComments(text: string): unknown {
  const errors: ParseError[] = [];
  const data: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return data ?? {};
  const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&');
  throw new MalformedDataError('json', text.slice(0, first.offset).split('\n').length, problem.toLowerCase());
}
