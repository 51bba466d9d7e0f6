import { abridged, counted, printable, shellWord } from '../text/printable.js';
import type { CommitNote } from './record.js';

const MOST_LISTED = 20;

/** What became of the sandbox's refs, a message for each. */
export function describeCommits(notes: CommitNote[]): string[] {
  const rest = notes.length - MOST_LISTED;
  const unlisted = `and ${counted(rest, 'more ref')}. To list what was kept: git for-each-ref refs/sbx`;
  return [...notes.slice(0, MOST_LISTED).map(describe), ...(rest > 0 ? [unlisted] : [])];
}

function describe({ ref, outcome, commits = 0, keptAt, tip, why = '', hostRun = [] }: CommitNote): string {
  const name = printable(ref.replace(/^refs\/(heads\/)?/, ''));
  const warning = hostRun.length > 0 ? `\nHost-run files in them: ${printable(abridged(hostRun, 10))}` : '';
  switch (outcome) {
    case 'created':
      return `new branch ${name}, with ${counted(commits, 'new commit')}.${warning}`;
    case 'moved':
      return `${name} moved forward, with ${counted(commits, 'new commit')}.${warning}`;
    case 'switched':
      return `you are now on ${name}, where the sandbox ended.${warning}`;
    case 'not-deleted':
      return `the sandbox deleted ${name}. Yours is still there.`;
    case 'kept':
      return `${name} was left as it is: ${printable(why)}.\nThe sandbox's is kept. To see it: git log ${shellWord(keptAt ?? '')}`;
    case 'failed':
      return `${name} was not updated: ${printable(why)}${keptAt ? `\nThe sandbox's work${tip ? `, up to ${tip},` : ''} is kept in ${keptAt}` : ''}`;
  }
}
