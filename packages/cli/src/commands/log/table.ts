import type { Usage } from '@sbx/egress';
import { describeUsage } from '#core/internal/model.js';
import { byteSize, printable, table } from '#core/internal/text.js';
import { explain, type Decision } from '#egress/rules/index.js';
import { localTime } from '../local-time.js';

/** A decision, or with `event` the end of its connection. */
export type LogLine = Omit<Decision, 'time'> & {
  time: string;
  event?: 'close';
  sent?: number;
  received?: number;
  usage?: Usage;
  /** Set for a push through the host, which `detail` describes. */
  push?: object;
  /** The method of an ACP call that was kept from the editor. */
  acp?: string;
};

const VERDICTS = { allow: 'allowed', deny: 'refused', error: 'failed' };

const targetOf = (line: LogLine): string =>
  line.acp !== undefined
    ? `editor ${printable(line.acp)}`
    : explain({ ...line, time: 0, path: line.action === 'allow' ? undefined : line.path }).target;

function reasonOf({ reason, note, rule, source, detail, push, acp }: LogLine): string {
  if (acp !== undefined) return 'not allowed over ACP';
  if (push) return printable(detail ?? '');
  if (reason === 'allowed' || reason === 'some-paths') return source ?? rule ?? reason;
  return [reason, reason === 'excluded' ? note : (detail ?? (reason === 'denied' ? source : undefined))]
    .filter(Boolean)
    .join(': ');
}

const listRemarks = ({ dropped = [], placeholderOf }: LogLine): string[] => [
  ...dropped.map((name) => `dropped ${name}`),
  ...(placeholderOf ? [`held the placeholder for ${placeholderOf}`] : []),
];

export const describeLine = (line: LogLine): string =>
  printable(
    `${localTime(line.time).slice(11)}  ${VERDICTS[line.action]}  ${targetOf(line)}  ${[reasonOf(line), ...listRemarks(line)].join(', ')}`,
  );

/** One row for each target and verdict, refusals first. */
export function summarise(lines: LogLine[]): string {
  const rows = new Map<
    string,
    { line: LogLine; target: string; count: number; sent: number; received: number; remarks: Set<string> }
  >();
  for (const line of lines) {
    const target = targetOf(line);
    const key = `${target} ${line.action === 'allow' ? '' : line.reason} ${line.push ? line.detail : ''}`;
    const row = rows.get(key) ?? { line, target, count: 0, sent: 0, received: 0, remarks: new Set<string>() };
    rows.set(key, row);
    // A connection that only carries judged requests is not counted beside them.
    if (!line.event && !line.inspected && line.reason !== 'some-paths') row.count++;
    for (const remark of listRemarks(line)) row.remarks.add(remark);
    row.sent += line.sent ?? 0;
    row.received += line.received ?? 0;
  }
  if (rows.size === 0) return 'No connections.';
  const cells = [...rows.values()]
    .sort(
      (a, b) => Number(a.line.action === 'allow') - Number(b.line.action === 'allow') || b.count - a.count,
    )
    .map(({ line, target, count, sent, received, remarks }) => [
      target,
      VERDICTS[line.action],
      String(count),
      byteSize(sent),
      byteSize(received),
      [reasonOf(line), ...[...remarks].slice(0, 8)].join(', '),
    ]);
  return (
    table([['HOST', 'VERDICT', 'COUNT', 'SENT', 'RECEIVED', 'REASON'], ...cells]) + summariseUsage(lines)
  );
}

function summariseUsage(lines: LogLine[]): string {
  const sum = (key: keyof Usage): number =>
    lines.reduce((total, { usage }) => total + (usage?.[key] ?? 0), 0);
  const total = {
    requests: sum('requests'),
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
  };
  return total.requests > 0 ? `\n\n${describeUsage(total)}` : '';
}
