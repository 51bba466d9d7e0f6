import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { marked } from 'marked';
import { checkout, read } from '../support/machine.js';

/** The repository's files that match, with those that are not committed yet. */
export function listFiles(...patterns) {
  const command = ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', ...patterns];
  const files = execFileSync('git', command, { cwd: checkout, encoding: 'utf8' }).split('\0');
  return files.filter((file) => file && existsSync(join(checkout, file)));
}

/** A page's Markdown tokens of these types, at any depth. */
export function tokensOf(page, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(read(checkout, page)), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** The lines of a page's shell examples, without their comments. */
export const commandsIn = (page) =>
  tokensOf(page, 'code')
    .filter(({ lang }) => lang === 'sh')
    .flatMap(({ text }) => text.split('\n'))
    .map((line) => line.replace(/\s+# .*/, ''));
