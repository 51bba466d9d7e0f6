import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  assertRan,
  captureForbidden,
  eventually,
  GIT_INIT,
  openMachine,
  read,
  replacing,
  write,
} from '../support/machine.js';
import { METHODS } from '../review/support.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();
const numbered = (count, name, content = 'canary') =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`many/${index}/${name}`, content]));
const save = (path, text = 'canary') => `echo ${text} > ../saved; mv ../saved ${path}`;
const waitUntil = (condition) =>
  `for _ in $(seq 400); do ${condition} && { echo yes; break; }; sleep 0.05; done`;
const HIDDEN = waitUntil('! grep -rqs canary .');
const readOnly = (path) => waitUntil(`[ -e ${path} -a ! -w ${path} ]`);
const withoutPerl = (more = {}) => replacing({ '/usr/bin/perl': '/etc/passwd', ...more });

/** A machine on which each renewal takes a second and a half. */
function slowRenewal() {
  const bin = write(join(lab.root, 'slow'), { mount: '#!/bin/sh\nsleep 1.5; exec /usr/bin/rev "$@"\n' });
  return withoutPerl({ '/usr/bin/rev': '/usr/bin/mount', '/usr/bin/mount': join(bin, 'mount') });
}

const SET_UPS = {
  'few mounts': { files: {}, wrapper: [] },
  'many mounts': { files: numbered(50, '.env'), wrapper: [] },
  'no Perl': { files: numbered(25, '.env'), wrapper: withoutPerl() },
  'no capture': { files: {}, wrapper: captureForbidden() },
};

for (const [name, { files, wrapper }] of Object.entries(SET_UPS)) {
  describe(name, () => {
    test('protections follow folders that the host renames, and links that it makes', async () => {
      const npmrc = '_authToken=canary\nfund=false\n';
      const own = {
        'app/.env': 'canary',
        'app/.envrc': 'true',
        'app/.npmrc': npmrc,
        '.env': 'canary',
        plain: 'shown',
      };
      const me = user({ ...files, ...own }, {}, wrapper);
      const session = await me.session();
      assert.equal(await session.ask('cat plain; grep -rls canary . /run'), 'shown', 'at the start');
      // Long enough for sbx to stop polling, and to rely on the kernel's reports.
      await sleep(1200);

      await me.host(
        `mv app web; ${save('web/.env')}; ${save('web/.envrc', 'true')}; sed -i s/false/true/ web/.npmrc`,
      );
      assert.equal(await session.ask(HIDDEN), 'yes\n', 'secret in a renamed folder');
      assert.equal(await session.ask(readOnly('web/.envrc')), 'yes\n', 'host-run file in a renamed folder');
      assert.equal(await session.ask('grep . web/.npmrc'), 'fund=true\n', 'the rest of a scrubbed file');

      await me.host(`mkdir app; ${save('app/.env')}; mv web app/again; ${save('app/again/.env')}`);
      assert.equal(await session.ask(HIDDEN), 'yes\n', 'the old path, and a second move');

      await me.host('echo canary > values; ln -sfn values .env');
      assert.equal(await session.ask(HIDDEN), 'yes\n', "a link's target");
      await me.host('echo canary > ../outside; ln -sfn ../outside .env');
      await sleep(300);
      assert.equal(
        await session.ask('cat .env 2>/dev/null; cat plain'),
        'shown',
        'a link that leads outside',
      );
      await me.host(save('.env'));
      assert.equal(await session.ask(HIDDEN), 'yes\n', 'a file in place of the link');
      assertRan(await session.end());
    });
  });
}

test('a host-run file that became a link cannot be replaced, nor its target written', async () => {
  const me = user({ '.envrc': 'true', 'shared.sh': 'true' });
  const session = await me.session();
  assert.equal(await session.ask('touch shared.sh'), '', 'writable at first');
  await me.host('ln -sfn shared.sh .envrc');
  assert.equal(await session.ask(readOnly('shared.sh')), 'yes\n', 'the target');
  assert.match(await session.ask('rm .envrc'), /busy/, 'the link');
  assertRan(await session.end());
});

test('a link from a scrubbed file does not bring a hidden one into view', async () => {
  const me = user({ '.npmrc': '_authToken=x\n', '.env': 'canary' });
  const session = await me.session();
  await me.host('ln -sfn .env .npmrc');
  assert.equal(
    await session.ask(waitUntil('grep -q "/.npmrc " /proc/self/mountinfo')),
    'yes\n',
    'the link is held',
  );
  assert.equal(await session.ask('cat .npmrc .env; grep -rls canary /run'), '', 'no secret');
  assertRan(await session.end());
});

test('hundreds of secrets that are replaced at once are hidden again without mount(8)', async () => {
  const me = user(numbered(300, '.env'), {}, replacing({ '/usr/bin/mount': '/bin/false' }));
  const session = await me.session();
  await me.host('sed -i s/canary/canary2/ many/*/.env');
  assert.equal(await session.ask(HIDDEN), 'yes\n');
  assertRan(await session.end());
});

test('the sandbox is paused while renewing is slow, and then goes on', async () => {
  const me = user({ '.env': 'canary' }, {}, slowRenewal());
  const session = await me.session();
  await session.ask('(setsid sh -c "while :; do date +%s%3N >> ticks; sleep 0.05; done" >/dev/null 2>&1 &)');
  const ticks = () =>
    existsSync(join(me.project, 'ticks')) ? read(me.project, 'ticks').trim().split('\n') : [];
  await eventually(() => ticks().length > 1);
  await me.host(save('.env'));
  const hasGap = () => ticks().some((time, index, all) => time - all[index - 1] >= 1500);
  await eventually(hasGap, 'a process in a session of its own stood still, and went on');
  assert.equal(await session.ask('cat .env; echo running'), 'running\n');
  assertRan(await session.end());
});

test('over a thousand protections of every kind hold, and their folders stay in place', async () => {
  const files = {
    ...numbered(600, '.env'),
    ...numbered(600, '.envrc', 'true'),
    'many/0/.aws/config': 'canary',
  };
  const me = user({ ...files, 'many/0/.npmrc': '_authToken=canary\nfund=false\n', 'many/1/note': 'shown' });
  const script = `echo "readable: $(grep -rls canary . /run /proc/1/cwd/ | wc -l)"
    echo "writable: $(find . -name '.env*' -writable | wc -l)"
    echo "scrubbed: $(grep . many/0/.npmrc)"
    echo "pins: $(ls -A /run/sbx/pins | wc -l)"
    echo "rename: $(mv many/7 many/seven 2>&1 | grep -o busy)"
    ln many/1/note many/2/note && echo "across folders: $(cat many/2/note)"`;
  const expected =
    'readable: 0\nwritable: 0\nscrubbed: fund=false\npins: 0\nrename: busy\nacross folders: shown\n';
  assert.equal(assertRan(await me.inside(script)), expected);
  const refused = await user(numbered(1001, '.envrc', 'true'), {}, withoutPerl()).inside('true');
  assertRan(refused, 125);
  assert.match(
    refused.stderr,
    /1001 paths would be hidden or read-only, over the limit of 1000 .* one at a time/,
  );
});

for (const { method, env, options } of METHODS) {
  test(`many masks hold under review, by ${method}`, options, async () => {
    const me = user({ ...numbered(50, '.env'), 'secrets/token': 'canary', plain: 'shown' }, env);
    for (const round of ['first run', 'with changes pending']) {
      const script = 'grep -rls canary . /run; cat plain; touch many/1/new';
      assert.equal(assertRan(await me.inside(script, ['--review'])), 'shown', round);
    }
  });
}

test('many masks hold for a command that starts in a hidden folder', async () => {
  const me = user({ ...numbered(50, '.env'), 'secrets/token': 'canary', plain: 'shown' });
  const script = 'grep -rls canary . /run; cat "$HOME/project/plain"';
  const options = { cwd: join(me.project, 'secrets') };
  assert.equal(assertRan(await me.inside(script, ['--project', me.project], options)), 'shown');
});

test('on a terminal, neither sbx nor a shell inside takes a pause for Ctrl-Z', needs('tmux'), async () => {
  const me = user({ '.env': 'canary' });
  const terminal = await me.terminal({ env: { SHELL: '/bin/bash' } });
  terminal.type(`${slowRenewal().join(' ')} sbx shell; echo left $?`);
  await terminal.waitFor(/home private\nbash-[\d.]+\$/);
  terminal.type(
    `sh -c 'echo ready; until [ -e saved ]; do sleep 0.05; done; while [ -s .env ]; do sleep 0.05; done'; echo job $?`,
  );
  await terminal.waitFor(/^ready/m);
  await me.host(`${save('.env')}; touch saved`);
  assert.doesNotMatch(await terminal.waitFor(/^job 0/m), /Stopped/);
  terminal.type('exit 4');
  await terminal.waitFor(/left 4/);
});

test('many masks hold while commits come back', async () => {
  const me = user({ plain: 'old' });
  await me.host(GIT_INIT);
  write(me.project, numbered(50, '.env'));
  const commit =
    'echo new > plain; git -c user.name=Tester -c user.email=tester@example.com commit -qam second';
  assert.equal(
    assertRan(await me.inside(`grep -rls canary .; ${commit}`, ['--git', 'commit'])),
    '',
    'readable',
  );
  assert.equal(await me.host('git log --format=%s'), 'second\nfirst\n', 'commits');
});
