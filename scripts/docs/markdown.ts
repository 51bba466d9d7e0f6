export const code = (text: string): string => `\`${text}\``;

export const codeList = (texts: readonly string[]): string => texts.map(code).join(', ');

/** A table whose cells are Markdown already. Prettier aligns it. */
export function table(columns: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [columns, columns.map(() => '---'), ...rows].map(line).join('\n');
}

/** A line of the command's help, as Markdown that reads the same. */
export const fromHelp = (text: string): string => text.replace(/[*_<[\\]/g, '\\$&');
