import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { assertRan, GIT_INIT, openMachine, read, sbxBin, snapshot, write } from '../support/machine.ts';

const { user } = await openMachine();
const PRESET =
  "schemaVersion: 1\nname: agent\ntitle: Shell\ntestedWith: '1'\ncommand: bash\nproviders: [openai]\n";

async function makeProject(files, setUp = '') {
  const me = user(files, { OPENAI_API_KEY: 'sk-fake-key' });
  write(me.home, {
    '.config/sbx/presets/agent.yaml': PRESET,
    '.gitconfig': '[user]\nname = T\nemail = t@example.com\n',
  });
  await me.host(`${GIT_INIT}\n${setUp}`);
  return {
    ...me,
    agent: (script, flags = []) => me.sbx(['run', 'agent', ...flags, '--', '-ec', script]),
    files: () => snapshot(me.project).filter(([name]) => name !== '.git'),
  };
}

test('undo puts back committed and uncommitted work, and can be undone', async () => {
  const me = await makeProject(
    {
      'src/clean': 'clean\n',
      'src/edited': 'old\n',
      staged: 'old\n',
      gone: 'x',
      tool: '#!/bin/sh\n',
      swap: 'file',
      '.gitattributes': '*.bat eol=crlf\n',
      'a.bat': 'x\r\n',
    },
    `echo new > src/edited; echo new > staged; git add staged; rm gone; mkdir notes; echo idea > 'notes/a b'
    chmod 600 notes/*; ln -s src/clean link`,
  );
  const before = me.files();
  assertRan(
    await me.agent(
      'rm -rf src notes link tool swap a.bat; echo x > staged; echo x > gone; mkdir -p swap made/deep; touch swap/in made/deep/new',
    ),
  );
  const after = me.files();

  const unasked = await me.sbx(['undo']);
  assert.match(unasked.stdout, /remove +made\/deep\/new[^]*restore +src\/edited[^]*revert +staged/);
  assert.match(unasked.stderr, /add --yes/);
  assert.deepEqual(me.files(), after, 'without an answer');

  const undone = await me.sbx(['undo', '--yes']);
  assertRan(undone);
  assert.deepEqual(me.files(), before, 'after the undo');
  assert.match((await me.sbx(['undo'])).stderr, /nothing to undo/);
  assertRan(await me.sbx(['undo', /take this back.* undo (\S+)/.exec(undone.stderr)[1], '--yes']));
  assert.deepEqual(me.files(), after, 'after undoing the undo');
});

test('undo takes a run and paths, works after commits, and asks on a terminal', async () => {
  const me = await makeProject({ a: 'a\n', b: 'b\n' }, 'echo mine >> a; echo mine >> b');
  assertRan(
    await me.agent('git checkout -q .; echo c > c; git add c; git commit -qm c', ['--git', 'commit']),
  );
  assertRan(await me.agent('echo second > b'));
  const [, first] = JSON.parse(assertRan(await me.sbx(['undo', '--list', '--json'])));
  assertRan(await me.sbx(['undo', first.id, 'a', '--yes']));
  assert.equal(await me.host('cat a b c'), 'a\nmine\nsecond\nc\n', 'one path');
  assert.match((await me.sbx(['undo', 'nothing', '--yes'])).stderr, /nothing to undo at .nothing/);
  await me.host(`echo y | script -qec '${process.execPath} ${sbxBin} undo ${first.id}' /dev/null`);
  assert.equal(await me.host('ls; cat b; git log --format=%s'), 'a\nb\nb\nmine\nc\nfirst\n', 'all paths');
});

test('ignored and too large files are left alone, and nested repositories are covered', async () => {
  const me = await makeProject(
    { '.gitignore': 'build/\n' },
    `mkdir build lib; echo out > build/out; truncate -s 21M data; cd lib; echo one > kept; ${GIT_INIT}; echo two > draft`,
  );
  const run = await me.agent('rm .gitignore lib/kept lib/draft; echo small > data; ln -s ~ lib/draft');
  assertRan(run);
  assert.match(run.stderr, /too large to keep.*: data\. The limits are 20 MB/);
  const undone = await me.sbx(['undo', '--yes']);
  assertRan(undone);
  assert.match(undone.stderr, /too large to keep.*: data/);
  assert.equal(
    await me.host('cat .gitignore build/out data lib/kept lib/draft'),
    'build/\nout\nsmall\none\ntwo\n',
  );
});

test('no filter, hook or monitor runs on the host, and the record is out of reach', async () => {
  // The second name has a shell's special characters, and bytes that dash uses as marks.
  const me = await makeProject({
    '.gitattributes': 'filtered filter=mine\nodd filter=Łć*$x=\\y\nlarge filter=long\n',
    filtered: 'a\n',
    odd: 'a\n',
    large: 'a\n',
    plain: 'a\n',
  });
  const marker = join(me.home, 'ran');
  write(me.project, { 'run.sh': `#!/bin/sh\ntouch ${marker}; cat\n` });
  await me.host(`for key in filter.mine.clean filter.mine.smudge core.fsmonitor; do git config $key $PWD/run.sh; done
    git config 'filter.Łć*$x=\\y.clean' $PWD/run.sh; git config 'filter.two words.clean' $PWD/run.sh
    git config filter.long.process 'touch ${marker}'
    git config filter.mine.required true; cp run.sh .git/hooks/post-index-change; touch -d yesterday filtered odd large`);
  const script =
    "echo '* filter=mine' > .gitattributes; echo b | tee filtered plain; ls ~/.local/state/sbx/undo || echo unseen";
  assert.equal(assertRan(await me.agent(script)), 'b\nunseen\n');
  const undone = await me.sbx(['undo', '--yes']);
  assertRan(undone, 1);
  assert.match(undone.stderr, /cannot restore filtered: it needs a filter/);
  assert.equal(read(me.project, 'plain'), 'a\n');
  assert.equal(existsSync(marker), false, 'after the undo');
  for (const file of ['filtered', 'large']) {
    // Git fails on the second filter, which does not speak its protocol.
    await me.host(`rm -f ${marker}; git -c core.fsmonitor=false hash-object ${file} || [ ${file} = large ]`);
    assert.equal(existsSync(marker), true, `with plain git, for ${file}`);
  }
});

test('a repository without commits is recorded, and old records go', async () => {
  const me = await makeProject({ draft: 'idea\n' }, 'rm -rf .git; git init -q');
  assert.match((await me.sbx(['undo'])).stderr, /no run is recorded/);
  assertRan(await me.agent('true'));
  const root = join(me.home, '.local/state/sbx/undo');
  const folder = join(root, readdirSync(root)[0]);
  const [old] = readdirSync(folder);
  const longAgo = new Date(Date.now() - 15 * 86_400_000);
  utimesSync(join(folder, old), longAgo, longAgo);
  assertRan(await me.agent('rm draft'));
  assert.equal(existsSync(join(folder, old)), false);
  assertRan(await me.sbx(['undo', '--yes']));
  assert.equal(read(me.project, 'draft'), 'idea\n');
});

test('files that git is told not to look at are put back too', async () => {
  const me = await makeProject(
    { assumed: 'a\n', skipped: 'b\n', 'sparse/out': 'c\n' },
    `git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped sparse/out
    rm -r sparse; echo mine | tee -a assumed skipped`,
  );
  const before = me.files();
  assertRan(await me.agent('rm assumed; echo lost > skipped'));
  assertRan(await me.sbx(['undo', '--yes']));
  assert.deepEqual(me.files(), before);
});

describe('the limits of a record', { concurrency: 2 }, () => {
  const listNotKept = async (setUp) => {
    const me = await makeProject({ draft: 'one\n' }, `echo two > draft; ${setUp}`);
    const run = await me.agent('rm draft');
    assert.match(run.stderr, /too large to keep/);
    const { notKept } = JSON.parse(assertRan(await me.sbx(['undo', '--json', '--yes'])));
    assert.equal(read(me.project, 'draft'), 'two\n');
    return notKept;
  };

  test('past 200 MB, the largest files are named and left out', async () => {
    assert.deepEqual(await listNotKept('truncate -s 19M part{0..9}; truncate -s 20M largest'), ['largest']);
  });

  test('past 10,000 files, the largest are named and left out', async () => {
    assert.deepEqual(await listNotKept('touch empty{1..9999}; echo larger > largest'), ['largest']);
  });

  test('past 1,000 marked files, those are named and left out', async () => {
    const mark = 'touch m{0..1000}; git add m*; git commit -qm m; git update-index --assume-unchanged m*';
    assert.equal((await listNotKept(mark)).length, 1001);
  });

  test('the latest 20 records stay', async () => {
    const me = await makeProject({ file: 'one\n' });
    assertRan(await me.agent('true'));
    const root = join(me.home, '.local/state/sbx/undo');
    const folder = join(root, readdirSync(root)[0]);
    const [first] = readdirSync(folder);
    const older = Array.from({ length: 19 }, (_, index) => `20200101-0000${10 + index}-0000000`);
    for (const id of older) cpSync(join(folder, first), join(folder, id), { recursive: true });
    assertRan(await me.agent('true'));
    const kept = readdirSync(folder).sort();
    assert.equal(kept.length, 20);
    assert.deepEqual(kept.slice(0, -1), [...older.slice(1), first]);
  });
});
