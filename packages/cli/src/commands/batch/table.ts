import { abridged, counted, table } from '#core/internal/text.js';
import { groupBy } from '../group-by.js';
import { countSeconds, type Row } from './row.js';
import { branchOf, nameRepository, type Task } from './task.js';

/** A task that `repos` spreads is told apart by the end of its repository's path. */
export const labelOf = ({ id, name, repo }: Task): string =>
  id === name ? name : `${name} ${repo.split(/[/:]/).filter(Boolean).at(-2) ?? ''}/${nameRepository(repo)}`;

export const listLabels = (tasks: Task[]): string => abridged(tasks.map(labelOf), 3);

function formatTime(row: Row): string {
  const whole = Math.round(countSeconds(row));
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, '0')}`;
}

function describeResult({ task, state, commits, isPublished, isPushed }: Row): string {
  if (state === 'waiting' || state === 'running') return '';
  if (commits === 0) return 'no commits';
  if (!isPublished) return `${counted(commits, 'commit')}, on no branch yet`;
  return `${branchOf(task)}, ${counted(commits, 'commit')}${isPushed ? ', pushed' : ''}`;
}

export function formatTable(rows: Row[]): string {
  const lines = rows.map((row) => {
    const figures =
      row.state === 'waiting' ? [] : [formatTime(row), String(row.tokens), String(row.refusals)];
    return [labelOf(row.task), row.state, ...figures, describeResult(row)];
  });
  return table([['TASK', 'STATE', 'TIME', 'TOKENS', 'REFUSED', 'RESULT'], ...lines]);
}

export function formatTotals(rows: Row[]): string {
  const states = [...groupBy(rows, ({ state }) => state)].map(([state, group]) => `${group.length} ${state}`);
  const tokens = rows.reduce((sum, row) => sum + row.tokens, 0);
  return `${states.join(', ')}; ${counted(tokens, 'token')}.`;
}
