import { say } from '#core/internal/command.js';
import { sbxVersion } from '#core/internal/host.js';
import { comment } from './comments.js';
import type { Format } from './gaps.js';
import type { ExportRequest } from './request.js';

/** What the reader of an export must know. It goes to standard error and to the top of the files. */
export interface Notes {
  usage: string[];
  gaps: string[];
}

const gapLines = (gaps: string[]): string[] => gaps.map((gap) => `- ${gap}`);

export function heading(
  { preset }: Pick<ExportRequest, 'preset'>,
  format: Format | 'kubernetes',
  notes: Notes,
  mark?: string,
): string {
  const command = ['sbx export', format, ...(preset ? [preset.name] : [])].join(' ');
  const made = `Made by "${command}" (sbx ${sbxVersion()}). To change it, export again.`;
  return comment([made, ...notes.usage, '', 'Not enforced:', ...gapLines(notes.gaps)], mark);
}

export function sayNotes(
  { warnings, choices }: Pick<ExportRequest, 'warnings' | 'choices'>,
  { usage, gaps }: Notes,
): void {
  for (const line of [...warnings, ...choices]) say(line);
  say(['not enforced:', ...gapLines(gaps)].join('\n'));
  say(usage.join('\n'));
}
