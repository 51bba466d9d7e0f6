import { describeLeftBehind } from '../../home/setup/left-behind.js';
import type { Findings } from '../../launch/init/propose.js';
import type { Proposal } from '../../model/proposal.js';
import { flagOf } from '../../settings/settings.js';
import { printable, shellWord } from '../../text/printable.js';

const WIDTH = 95;
const MAX_LEFT_BEHIND = 8;

const formatOption = ({ option, value }: Proposal): string =>
  printable(value === true ? flagOf(option) : `${flagOf(option)} ${shellWord(String(value))}`);

/** The proposals, numbered, with what each exposes; then what stays behind. */
export function describeFindings({ project, proposals, leftBehind }: Findings): string {
  const column = Math.min(32, Math.max(0, ...proposals.map((each) => formatOption(each).length)));
  const rows = proposals.map((each, index) =>
    wrap(`${String(index + 1).padStart(3)}. ${formatOption(each).padEnd(column)}  `, printable(each.effect)),
  );
  const left = [...new Set(leftBehind.map(describeLeftBehind))];
  const more = left.length - MAX_LEFT_BEHIND;
  return [
    `${rows.length > 0 ? 'Proposed' : 'There is nothing to propose'} for ${printable(project)}${rows.length > 0 ? ':' : '.'}`,
    ...rows,
    ...(left.length > 0 ? ['Not proposed:'] : []),
    ...left.slice(0, MAX_LEFT_BEHIND).map((line) => wrap('   - ', line)),
    ...(more > 0 ? [`   - and ${more} more, which a run names.`] : []),
  ].join('\n');
}

function wrap(head: string, text: string): string {
  const lines = [head];
  for (const word of text.split(' ')) {
    const last = lines.at(-1) ?? '';
    if (last.length > head.length && last.length + word.length > WIDTH) lines.push(' '.repeat(head.length));
    lines[lines.length - 1] += `${word} `;
  }
  return lines.map((line) => line.trimEnd()).join('\n');
}
