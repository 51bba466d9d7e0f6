import { showPath } from '../../host/names.js';
import type { CommitNote, Leftover } from '../../model/commits.js';
import { objectsOf } from '../../state/commit-record.js';
import { abridged, counted, shellWord } from '../../text/printable.js';

const MOST_LISTED = 20;

/** What became of the sandbox's refs, a message for each. */
export function describeCommits(notes: CommitNote[]): string[] {
  const others = notes.filter(({ outcome }) => outcome !== 'failed');
  const rest = others.length - MOST_LISTED;
  const unlisted = `and ${counted(rest, 'more ref')}. To list what was kept: git for-each-ref refs/sbx`;
  return [
    ...others.slice(0, MOST_LISTED).map(describeNote),
    ...(rest > 0 ? [unlisted] : []),
    ...groupFailures(notes).map(describeFailure),
  ];
}

const shortenRef = (ref: string): string => showPath(ref.replace(/^refs\/(heads\/)?/, ''));

function describeNote(note: CommitNote): string {
  const { ref, outcome, commits = 0, keptAt = '', why = '', hostRun = [], leftover } = note;
  const name = shortenRef(ref);
  const warning = hostRun.length > 0 ? `\nHost-run files in them: ${showPath(abridged(hostRun, 10))}` : '';
  switch (outcome) {
    case 'created':
      return `new branch ${name}, with ${counted(commits, 'new commit')}.${warning}`;
    case 'moved':
      return `${name} moved forward, with ${counted(commits, 'new commit')}.${warning}`;
    case 'switched':
      return `you are now on ${name}, where the sandbox ended.${warning}`;
    case 'not-deleted':
      return `the sandbox deleted ${name}. Yours is still there.`;
    case 'unfinished':
      return describeUnfinished(note);
    default:
      if (leftover) return describeLeftover(leftover, ref, shellWord(keptAt));
      return `${name} was left as it is: ${showPath(why)}.\nThe sandbox's is kept. ${adviseOnKept(note)}`;
  }
}

function adviseOnKept({ ref, keptAt = '' }: CommitNote): string {
  const isStash = /^refs\/stash(-\w+)?$/.test(ref);
  return `${isStash ? 'To get it back: git stash apply' : 'To see it: git log'} ${shellWord(keptAt)}`;
}

function describeLeftover(kind: Leftover['kind'], id: string, keptAt: string): string {
  if (kind === 'autostash') {
    return `uncommitted changes were left in an autostash. To get them back: git stash apply ${keptAt}`;
  }
  const short = id.slice(0, 8);
  const where = kind === 'worktree' ? 'in another worktree' : 'on no branch';
  return `commit ${short} was left ${where}. To get it back: git branch rescued-${short} ${keptAt}`;
}

function describeUnfinished({ ref, operation }: CommitNote): string {
  const problem = `the run ended in the middle of a ${operation}, which git cannot continue here. Files may hold conflict markers.`;
  if (ref === 'HEAD') return problem;
  const isBranch = ref.startsWith('refs/');
  const subject = shellWord(shortenRef(ref));
  const advice =
    operation === 'rebase'
      ? `go back: git stash -u && git switch ${isBranch ? '--' : '--detach'} ${subject}`
      : `start again: git stash -u && git ${operation} ${isBranch ? shellWord(showPath(ref)) : subject}`;
  return `${problem}\nTo stash the files and ${advice}`;
}

/** One failure usually stops several refs, and is told once. */
function groupFailures(notes: CommitNote[]): CommitNote[][] {
  const groups = new Map<string, CommitNote[]>();
  for (const note of notes.filter(({ outcome }) => outcome === 'failed')) {
    const key = `${note.keptAt}\0${note.why}`;
    const group = groups.get(key) ?? [];
    group.push(note);
    groups.set(key, group);
  }
  return [...groups.values()].slice(0, MOST_LISTED);
}

function describeFailure(notes: CommitNote[]): string {
  const { why = '', keptAt, tip, retry } = notes[0] ?? {};
  const names = abridged(
    notes.map(({ ref }) => shortenRef(ref)),
    5,
  );
  const borrow = keptAt && `GIT_ALTERNATE_OBJECT_DIRECTORIES=${shellWord(objectsOf(keptAt))}`;
  return [
    `${names} ${notes.length === 1 ? 'was' : 'were'} not updated: ${showPath(why)}`,
    keptAt && `The sandbox's work is kept in ${showPath(keptAt)}. Delete that folder to give it up.`,
    borrow && tip && `To see it: ${borrow} git log ${tip}`,
    retry && `To try again: ${retry}`,
  ]
    .filter(Boolean)
    .join('\n');
}
