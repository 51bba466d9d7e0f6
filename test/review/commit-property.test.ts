import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import fc from 'fast-check';
import { assertRan, eventually, openMachine } from '../support/machine.ts';
import { COMMIT, makeRepository } from './commit-support.ts';
import { kill } from './support.ts';

// The same random operations run in plain git and in a sandbox, some of them by the user on the host.
// For more seeds: SBX_GIT_SEEDS=100, and SBX_GIT_FIRST_SEED to start elsewhere.
const SEEDS = Number(process.env.SBX_GIT_SEEDS ?? 3);
const FIRST_SEED = Number(process.env.SBX_GIT_FIRST_SEED ?? 1);
const machine = await openMachine();

const FILES = { a: 'a\n', b: 'b\n', 'folder/c': 'c\n', '.vscode/settings.json': '{}\n' };
const at = (step) =>
  `export GIT_EDITOR=true GIT_AUTHOR_DATE='${1_700_000_000 + step} +0000' GIT_COMMITTER_DATE='${1_700_000_000 + step} +0000'`;
// The first commit is made again with a fixed date, and the one with the time of day is forgotten.
const SET_UP = `${at(0)}; git commit -q --amend --reset-author -m first; git reflog expire --expire=all --all
  git branch two; git switch -qc one
  echo '{"a":1}' > .vscode/settings.json; git commit -qam settings; echo one > a; git commit -qam one; git switch -q main`;

const file = fc.constantFrom('a', 'b', 'folder/c', 'new');
const branch = fc.constantFrom('main', 'one', 'two');
const edit = (then) =>
  file.map((name) => `echo "$GIT_AUTHOR_DATE" >> ${name}; ${then.replaceAll('FILE', name)}`);
const operation = fc.oneof(
  { arbitrary: edit('git add FILE; git commit -m edit'), weight: 4 },
  { arbitrary: branch.map((name) => `git switch ${name}`), weight: 2 },
  edit('true'),
  edit('git add FILE'),
  edit('git stash -u'),
  edit('git commit -a --amend -m amended'),
  branch.map((name) => `git merge --no-edit ${name}`),
  branch.map((name) => `git rebase ${name} || git rebase --abort`),
  fc.constantFrom('x', 'y').map((name) => `git switch -c ${name}`),
  fc.constantFrom(
    'git stash pop',
    'git reset --hard HEAD~1',
    'git switch --detach',
    'git merge --abort',
    'git commit -am all',
  ),
);
const steps = fc.array(fc.record({ command: operation, actor: fc.constantFrom('agent', 'agent', 'user') }), {
  minLength: 14,
  maxLength: 14,
});

const GIT_STATE = `export GIT_OPTIONAL_LOCKS=0; echo "head: $(git symbolic-ref -q HEAD) $(git rev-parse HEAD)"
  git for-each-ref --format='ref: %(refname) %(objectname)' refs/heads; git ls-files -s | sed 's/^/index: /'
  git stash list --format='stash: %H %gs'; echo "merge: $(cat .git/MERGE_HEAD 2>/dev/null)"
  find . -name .git -prune -o -type f -print | sort | xargs md5sum | sed 's/^/file: /'`.replaceAll('\n', ';');
const KEPT_COMMITS = 'git rev-list --all --reflog | sort';

async function compareWithGit(seed) {
  const [[all], [length]] = [steps, fc.integer({ min: 8, max: 14 })].map((each) =>
    fc.sample(each, { seed, numRuns: 1 }),
  );
  const chosen = all.slice(0, length);
  const isKilled = seed % 2 === 1;
  const [user, plain] = [await makeRepository(machine, FILES), await makeRepository(machine, FILES)];
  await Promise.all([user.host(SET_UP), plain.host(SET_UP)]);
  const session = await user.session(COMMIT);
  const story = [];
  for (const [index, { command, actor }] of chosen.entries()) {
    // Each side sees the other's work before it acts, as two people at one repository do.
    if (actor !== (chosen[index - 1]?.actor ?? actor)) {
      const expected = await plain.host(GIT_STATE);
      const read = actor === 'user' ? () => user.host(GIT_STATE) : () => session.ask(GIT_STATE);
      const comparable = (text) => (actor === 'user' ? text : text.replace(/^file: .*\n/gm, ''));
      let actual;
      await eventually(
        async () => comparable((actual = await read())) === comparable(expected),
        () => `${story.join('\n')}\nexpected:\n${expected}\nthe ${actor} sees:\n${actual}`,
      );
    }
    const line = `${at(index + 1)}; { ${command}; } >/dev/null 2>&1 || true`;
    story.push(`${actor}: ${command}`);
    await Promise.all([plain.host(line), actor === 'user' ? user.host(line) : session.ask(line)]);
  }
  let report;
  if (isKilled) {
    // Somewhere before, in or after the exchange of the last step.
    await new Promise((done) => setTimeout(done, (seed * 137) % 700));
    await kill(session);
    report = await eventually(async () => {
      const { stderr } = await user.inside('true');
      return !(await user.host('ls ~/.local/state/sbx/commits')) && stderr;
    });
  } else {
    const run = await session.end();
    assertRan(run);
    report = run.stderr;
  }
  const context = `${story.join('\n')}\n${report}`;
  const [actual, expected] = [await user.host(GIT_STATE), await plain.host(GIT_STATE)];
  // A protected file may wait for sbx apply, if the report says so.
  const isNamed = /settings\.json was left as it is/.test(report);
  const comparable = (text) => (isNamed ? text.replace(/^file: .*settings\.json\n/m, '') : text);
  assert.equal(comparable(actual), comparable(expected), `${context}\n${actual}\nin plain git:\n${expected}`);
  const kept = await user.host(`git fsck --no-dangling >&2; ${KEPT_COMMITS}`);
  const lost = (await plain.host(KEPT_COMMITS)).split('\n').filter((id) => !kept.includes(id));
  assert.deepEqual(lost, [], context);
}

describe('--git commit ends as plain git does', { concurrency: 3 }, () => {
  for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
    test(`seed ${seed}`, () => compareWithGit(seed));
  }
});
