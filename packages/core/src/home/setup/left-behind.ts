import type { LeftBehind } from '../../model/agent-setup.js';
import type { RunRequest } from '../../policy/request.js';
import { flagOf } from '../../settings/settings.js';
import { counted, printable, shellWord } from '../../text/printable.js';
import { findConversations } from './history.js';

/** This reads the start of each conversation of some agents, so a run asks only while its home is new. */
export function listLeftConversations(request: RunRequest): LeftBehind[] {
  const { preset, setup } = request;
  const count = preset && setup && !setup.bringsConversations ? findConversations(request, preset).length : 0;
  if (count === 0) return [];
  const what = `this project's history of ${counted(count, 'conversation')}`;
  return [
    {
      kind: 'conversations',
      what,
      why: 'it can hold secrets',
      grant: { option: 'conversations', value: true },
    },
  ];
}

export function describeLeftBehind({ what, why, grant }: LeftBehind): string {
  const statement = printable(`${what} stays behind: ${why}.`);
  if (!grant) return statement;
  const value = grant.value === true ? '' : ` ${shellWord(String(grant.value))}`;
  return `${statement} To bring it: ${flagOf(grant.option)}${value}`;
}
