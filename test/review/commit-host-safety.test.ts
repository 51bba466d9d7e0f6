import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { assertRan, eventually, openMachine, read, write } from '../support/machine.ts';
import { commit, COMMIT, makeRepository } from './commit-support.ts';

const machine = await openMachine();
/** A refused exchange leaves no trace to wait for. */
const EXCHANGE_MS = 2000;

/** `probe` leaves a mark in the user's home, which only a run on the host can do. */
async function startWithProbe(setUp = '') {
  const user = await makeRepository(machine, { file: 'one\n', '.githooks/own': 'own\n' });
  const [probe, marker] = [join(user.project, 'probe'), join(user.home, 'ran-on-host')];
  write(user.project, { probe: `#!/bin/sh\ntouch ${marker}; cat\n` });
  await user.host(`echo probe >> .git/info/exclude; git config filter.mine.clean ${probe}; ${setUp}`);
  const session = await user.session(COMMIT);
  // The test's own git must not be the one that runs the probe.
  const waitForCommit = (subject) =>
    eventually(async () => (await user.host('git rev-list -1 --format=%s HEAD')).endsWith(`\n${subject}\n`));
  return { user, session, probe, waitForCommit, hasRun: () => existsSync(marker) };
}

describe("what a --git commit sandbox writes cannot steer the host's git", { concurrency: 2 }, () => {
  test('attributes, and config that the repository includes', async () => {
    const { user, session, probe, waitForCommit, hasRun } = await startWithProbe(
      'git config include.path ../local.config',
    );
    const keys =
      `filter.late.clean filter.late.process filter.a=b.clean core.fsmonitor core.alternateRefsCommand
      core.pager diff.external diff.mine.textconv gpg.program`.split(/\s+/);
    await session.ask(
      `printf '%s\\n' 'a filter=mine diff=mine' 'b filter=late' > .gitattributes; echo b > b; ${commit('a')}; ` +
        `for key in ${keys.join(' ')}; do git config -f draft $key ${probe}; done; touch -d tomorrow a b`,
    );
    await waitForCommit('a');
    await session.ask('git add draft; git commit -qm draft; mv draft local.config');
    await session.ask('git -c core.fsmonitor=false rm -q --cached file');
    assertRan(await session.end());
    assert.equal(hasRun(), false, 'after the run');
    assert.doesNotMatch(await user.host('git -c core.fsmonitor=false ls-files'), /^file$/m, 'landed');
    await user.host('git -c core.fsmonitor=false hash-object a');
    assert.equal(hasRun(), true, 'with plain git');
  });

  test('a nested repository or submodule with its own config, and the private config', async () => {
    const { user, session, probe, waitForCommit, hasRun } = await startWithProbe(
      'mkdir lib; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; git commit -qm lib',
    );
    const nest = (name) =>
      `(git init -q ${name}; cd ${name}; echo '* filter=own' > .gitattributes; ${commit('x')}; touch -d tomorrow x; ` +
      `git config filter.own.clean ${probe}; git config core.fsmonitor ${probe})`;
    await session.ask(`${nest('lib')}; ${commit('a')}; ${nest('added')}; git add added`);
    await waitForCommit('a');
    await session.ask(`git config core.fsmonitor ${probe}; git update-index --fsmonitor; git commit -qm b a`);
    await session.ask('echo b > b; git add b');
    await eventually(async () => (await user.host('git ls-files b')) === 'b\n');
    assert.equal(hasRun(), false, 'during the run');
    await user.host('git -C lib -c core.fsmonitor=false hash-object x');
    assert.equal(hasRun(), true, 'with plain git');
    await user.host('rm ~/ran-on-host');
    assertRan(await session.end());
    assert.equal(hasRun(), false, 'after the run');
  });

  test('the refresh still happens: the files of a landed commit count as unchanged', async () => {
    const { user, session } = await startWithProbe();
    await session.ask('echo two > file; touch -d yesterday file; git commit -qam two');
    assertRan(await session.end());
    assert.equal(await user.host('git diff-files --name-only; cat file'), 'two\n');
  });

  test('a link in the path of an index entry', async () => {
    const { user, session, hasRun } = await startWithProbe('mkdir ~/outside; echo kept > ~/outside/kept');
    const stage = (mode, path, text) =>
      `git update-index --add --cacheinfo ${mode},$(printf ${text} | git hash-object -w --stdin),${path}`;
    const outside = join(user.home, 'outside');
    await session.ask(
      [
        `ln -s ${outside} way`,
        stage(100644, 'way/kept', 'changed'),
        stage(100644, 'way/new', 'new'),
        stage(120000, '.githooks/way', outside),
      ].join('; '),
    );
    await eventually(async () => (await user.host('git ls-files .githooks/way')) !== '');
    assertRan(await user.sbx(['apply', '--yes']));
    await session.ask(
      `git update-index --force-remove .githooks/way; ${stage(100644, '.githooks/way/kept', 'changed')}`,
    );
    assertRan(await session.end());
    await user.sbx(['apply', '--yes']);
    assert.equal(await user.host('git ls-files way'), 'way/kept\nway/new\n', 'landed');
    assert.deepEqual([readdirSync(outside), read(outside, 'kept'), hasRun()], [['kept'], 'kept\n', false]);
  });

  test('an index entry whose path leaves the work tree', async () => {
    const { user, session, hasRun } = await startWithProbe('git config core.trustCtime false');
    // When git writes an index, it rereads each file that is newer than the index, through its filter.
    const bait = join(user.project, 'bait');
    const standIn = 'A'.repeat(bait.length);
    const plant = `echo x > ${standIn}; touch -d tomorrow ${standIn}; git add ${standIn}; mv ${standIn} bait`;
    await session.ask(
      `cp .git/index .git/draft; GIT_INDEX_FILE=.git/draft bash -c '${plant}'; echo 'bait filter=mine' > .gitattributes; ` +
        `perl -0777 -pi -e 's{${standIn}}{${bait}}' .git/draft; mv .git/draft .git/index`,
    );
    assert.ok((await session.ask('git ls-files')).includes(bait), 'planted');
    // The user's change makes sbx write the sandbox's index.
    await user.host('echo mine > mine; git update-index --add mine');
    await sleep(EXCHANGE_MS);
    const run = await session.end();
    assert.equal(hasRun(), false, 'after the run');
    assert.match(run.stderr, /index holds a path that git does not allow: .*bait/);
    assert.equal(await user.host('git ls-files'), '.githooks/own\nfile\nmine\n');
  });
});
