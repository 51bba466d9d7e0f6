import type { CommitNote, Leftover } from '../../model/commits.js';
import { objectsOf } from '../../state/commit-record.js';
import { abridged, counted, printable, shellWord } from '../../text/printable.js';

const MAX_LISTED = 20;

/** What became of the sandbox's refs, a message for each. */
export function describeCommits(notes: CommitNote[]): string[] {
  const others = notes.filter(({ outcome }) => outcome !== 'failed');
  const rest = others.length - MAX_LISTED;
  const unlisted = `and ${counted(rest, 'more ref')}. To list what was kept: git for-each-ref refs/sbx`;
  return [
    ...others.slice(0, MAX_LISTED).map(describeNote),
    ...(rest > 0 ? [unlisted] : []),
    ...groupFailures(notes).map(describeFailure),
  ];
}

const shortenRef = (ref: string): string => printable(ref.replace(/^refs\/(heads\/)?/, ''));

function describeNote(note: CommitNote): string {
  const { ref, outcome, commits = 0, keptAt = '', why = '', hostRun = [], leftover } = note;
  const name = shortenRef(ref);
  const warning = hostRun.length > 0 ? `\nHost-run files in them: ${printable(abridged(hostRun, 10))}` : '';
  const signing = note.sign ? `\nThey are unsigned. To sign them: ${note.sign}` : '';
  const added = `with ${counted(commits, 'new commit')}.`;
  if (note.part) return describePart(note);
  switch (outcome) {
    case 'created':
      return `new branch ${name}, ${added}${warning}${signing}`;
    case 'moved':
      return note.oldTip
        ? `${name} was rewritten, ${added} Its old tip is kept as ${shellWord(note.oldTip)}${warning}${signing}`
        : `${name} moved forward, ${added}${warning}${signing}`;
    case 'switched':
      return `you are now on ${name}, where the sandbox ended.${warning}${signing}`;
    case 'not-deleted':
      return `the sandbox deleted ${name}. Yours is still there.`;
    case 'unfinished':
      return describeUnfinished(note);
    default:
      if (leftover) return describeLeftover(leftover, ref, shellWord(keptAt));
      return `${name} was left as it is: ${printable(why)}.\nThe sandbox's is kept. ${adviseOnKept(note)}`;
  }
}

function describePart({ ref, part, outcome, why = '', take }: CommitNote): string {
  const name = printable(ref);
  if (part === 'stash') return `new stash: ${name}`;
  if (part === 'merge') return 'a merge is in progress. To finish it: git merge --continue';
  if (part === 'staged') return `what the sandbox staged for ${name} is not staged here: ${printable(why)}.`;
  if (part === 'protected-file') {
    return `protected, so not updated: ${name}\n${printable(why)}.\nTo take it: ${take}`;
  }
  if (part === 'blocked-write') {
    return (
      `a git command failed at ${name}: ${why}.\n` +
      `It may have changed other files first, so look at git status.\nTo allow it, run again with: ${take}`
    );
  }
  return outcome === 'created'
    ? `new ${part} ${name}.`
    : `the ${part} ${name} did not come back: ${printable(why)}`;
}

function adviseOnKept({ ref, keptAt = '', take }: CommitNote): string {
  const isStash = /^refs\/stash(-\w+)?$/.test(ref);
  if (isStash) return `To get it back: git stash apply ${shellWord(keptAt)}`;
  return [
    `To see it: git log ${shellWord(keptAt)}`,
    take && `To take it: ${take}`,
    take?.startsWith('git stash ') && 'That moves all uncommitted files into a stash, yours too.',
  ]
    .filter(Boolean)
    .join('\n');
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
      ? `go back: git reset -q && git stash -u && git switch ${isBranch ? '--' : '--detach'} ${subject}`
      : `start again: git reset -q && git stash -u && git ${operation} ${isBranch ? shellWord(printable(ref)) : subject}`;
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
  return [...groups.values()].slice(0, MAX_LISTED);
}

function describeFailure(notes: CommitNote[]): string {
  const { why = '', keptAt, tip, retry } = notes[0] ?? {};
  const names = abridged(
    notes.map(({ ref }) => shortenRef(ref)),
    5,
  );
  const borrow = keptAt && `GIT_ALTERNATE_OBJECT_DIRECTORIES=${shellWord(objectsOf(keptAt))}`;
  return [
    `${names} ${notes.length === 1 ? 'was' : 'were'} not updated: ${printable(why)}`,
    keptAt && `The sandbox's work is kept in ${printable(keptAt)}. Delete that folder to give it up.`,
    borrow && tip && `To see it: ${borrow} git log ${tip}`,
    retry && `To try again: ${retry}`,
  ]
    .filter(Boolean)
    .join('\n');
}
