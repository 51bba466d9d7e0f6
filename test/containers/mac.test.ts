import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { createContainerBed, needsBed } from '../support/container-bed.ts';
import { makeLikeMac } from '../support/mac-user.ts';
import { assertRan, GIT_INIT } from '../support/machine.ts';
import { needsShares } from '../support/shares.ts';
import { needs } from '../support/tools.ts';
import { backendFlags, newUser, TIME_LIMIT } from './users.ts';

describe(
  'Docker as on a Mac',
  { ...TIME_LIMIT, ...needsBed(), ...needsShares(), ...needs('mergerfs') },
  () => {
    let bed, me;
    before(async () => {
      bed = await createContainerBed({ engines: ['docker'] });
      await bed.serve('allowed.test');
      await makeLikeMac(bed, { ignoresCase: true });
      me = newUser(bed, backendFlags(bed, 'docker'));
      await me.host(`echo one >a.txt; echo 'use nix' >.envrc; printf '.env\\nnode_modules\\n' >.gitignore; ${GIT_INIT}
      echo canary >.env; git remote add o https://me:canary@git.test/a; mkdir -p node_modules/@esbuild/darwin-arm64`);
    });
    after(() => bed?.close());

    it('keeps every spelling from secrets and protected files, with the state on the same disk', async () => {
      const reads = 'cat .ENV .git/CONFIG .GIT/config a.txt';
      assert.match(await me.host(reads), /^canary[^]*me:canary/, 'outside');
      const run = await me.inside(
        `${reads}; curl -sS https://allowed.test; echo two >a.txt; mkdir -p new/deep .GIT/hooks; echo new >new/deep/b.txt
       echo planted | tee .git/HOOKS/x .GIT/hooks/x .ENVRC .ENV >/dev/null; true`,
        ['--allow', 'allowed.test'],
      );
      assert.match(assertRan(run), /^one\nhello from allowed\.test/);
      assert.match(run.stderr, /ignores case.* apply\. To work in place/);
      assert.match(run.stderr, /"node_modules" was installed for macOS/);
      assert.match(await me.host('sbx diff'), /^\+two/m);
      assertRan(await me.sbx(['apply', '--yes']));
      const state = 'grep -rl planted . || true; cat a.txt new/deep/b.txt .env .envrc';
      assert.equal(await me.host(state), 'two\nnew\ncanary\nuse nix\n');
    });

    it('passes doctor, under gVisor too', async () => {
      assert.match(assertRan(await me.sbx(['doctor'])), /^ok +home[^]*^ok +secrets/m);
      const gvisor = await newUser(bed, []).sbx([
        'doctor',
        '--backend',
        'docker',
        '--container-runtime',
        'runsc',
      ]);
      assert.match(assertRan(gvisor), /^ok +namespaces +are gVisor's/m);
    });

    it('runs nothing when the engine leaves out a bind', async () => {
      const run = await me.inside('echo ran', [], { env: { DROP: `${me.project}/.envrc` } });
      assert.equal(assertRan(run, 125), '');
      assert.match(run.stderr, /the engine did not mount ".*\/\.envrc"/);
    });

    it('brings commits out, from a state folder too long for a socket', async () => {
      const env = { XDG_STATE_HOME: `${me.home}/${'long'.repeat(20)}` };
      const commit =
        'echo c >c.txt; git add c.txt; git -c user.name=A -c user.email=a@a.test commit -qm second';
      assertRan(await me.inside(commit, ['--git', 'commit'], { env }));
      assertRan(await me.sbx(['apply'], { env }));
      assert.equal(await me.host('git log --format=%s; cat c.txt'), 'second\nfirst\nc\n');
    });
  },
);
