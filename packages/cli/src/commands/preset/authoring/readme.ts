import type { Preset } from '#core/internal/preset.js';
import { describeUntestedDownload } from '#core/internal/software.js';
import { sectionsOf, type Section } from './sections.js';

const PROSE_COLUMNS = ['Why', 'Agent', 'Tested with'];

/** A Markdown table, aligned as Prettier aligns it. */
export function markdownTable(columns: string[], rows: string[][]): string {
  const cell = (text: string, column: number): string => {
    const escaped = text.replaceAll('|', '\\|').replaceAll('\n', ' ');
    return !text || PROSE_COLUMNS.includes(columns[column] ?? '') ? escaped : `\`${escaped}\``;
  };
  const cells = [columns, ...rows.map((row) => row.map(cell))];
  const widths = columns.map((_, column) => Math.max(3, ...cells.map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string =>
    `| ${widths.map((width, column) => (row[column] ?? '').padEnd(width)).join(' | ')} |`;
  return [columns, widths.map((width) => '-'.repeat(width)), ...cells.slice(1)].map(line).join('\n');
}

const section = ({ title, columns, rows }: Section): string =>
  `## ${title}\n\n${markdownTable(columns, rows)}`;

/** A preset package's README, from its data alone. */
export function readmeOf(preset: Preset, packageName: string): string {
  const { name, title, testedWith } = preset;
  return `${[
    '<!-- Generated from preset.yaml. Edit that file, not this one. -->',
    `# ${packageName}`,
    `Runs ${title} in sbx, a sandbox for coding agents. The agent sees the project and reaches its model provider.\nIt needs Linux, Node 20.19 or later, and bubblewrap, Docker or Podman. Tested with ${title} ${testedWith}.`,
    ...[describeUntestedDownload(preset) ?? []].flat(),
    'In your project, with a key from the table of providers in your environment:',
    `\`\`\`sh\nnpx ${packageName}${preset.arguments?.yolo ? ' --yolo' : ''}\n\`\`\``,
    `\`--help\` lists the options, and the agent's own go after \`--\`.\nWith \`@sbx/cli\` installed, \`sbx run ${name}\` does the same, and \`sbx preset test ${name}\` checks the\nversion that you have against this page. The tables say what sbx allows and sets for this agent.`,
    ...sectionsOf(preset).map(section),
  ].join('\n\n')}\n`;
}
