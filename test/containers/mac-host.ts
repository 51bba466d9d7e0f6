import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { createProvider, serveClaudeAccount } from '@sbx/testkit';
import { baseImage } from '../support/container-bed.js';
import { gitOverHttp } from '../support/git-server.js';
import { assertHoldsNone, findInHomes } from '../support/logins.js';
import { assertRan, eventually, GIT_INIT, read, write } from '../support/machine.js';
import { newUser, TIME_LIMIT } from './users.js';

const IDENTIFY = 'git config user.name A; git config user.email a@a.test';
const LOG = 'git log --format=%s';

/** What sbx does on the host while a container works in place, where it has no /proc and other system folders. */
export function macHostSuite(place) {
  describe('the host', TIME_LIMIT, () => {
    const user = (files) => newUser(place().bed, place().flags, files);
    // The image only has to have the command. A shell stands for the agent.
    const withClaude = async (me) => {
      write(me.home, {
        'image/Dockerfile': `FROM ${baseImage}\nCOPY image-claude /usr/local/bin/claude\n`,
        'image/image-claude': '#!/bin/sh\n',
      });
      await me.host('docker build -q -t with-claude ~/image');
      return ['shell', 'claude', ...place().flags, '--image', 'with-claude', '--', '-c'];
    };

    it('shares commits both ways while it runs, and pushes', async () => {
      const { bed } = place();
      const me = user({ 'app/file': 'one\n' });
      await bed.serve('git.test', gitOverHttp(me.home, 'fake-password'));
      await me.host(`${GIT_INIT}; ${IDENTIFY}; git clone -q --bare . ~/remote.git
        git remote add origin https://me:fake-password@git.test/remote.git; git config http.sslCAInfo ${bed.caFile}`);
      const session = await me.session(['--git', 'push']);
      await session.ask('echo two >app/file; git commit -qam agent');
      await eventually(async () => (await me.host(LOG)) === 'agent\nfirst\n', 'the commit lands');
      await eventually(async () => (await me.host('git diff-index HEAD')) === '', 'the index follows');
      await me.host('git commit -q --allow-empty -m user');
      await eventually(async () => (await session.ask(LOG)) === 'user\nagent\nfirst');
      assert.match(await session.ask('git push -q origin HEAD:topic; echo $?'), /^0$/m);
      assertRan(await session.end());
      assert.equal(await me.host('git -C ~/remote.git log --format=%s topic'), 'user\nagent\nfirst\n');
      assert.equal(await me.host('git fsck --no-dangling; git status -s'), '');
    });

    it('ends the run when a folder with a secret is renamed, and not when one is deleted', async () => {
      const me = user({ 'app/.env': 'canary', 'old/.env': 'canary', 'plain/file': '' });
      const session = await me.session();
      await me.host('rm -r old; mv plain other');
      assert.equal(await session.ask('sleep 0.5; cat app/.env; echo running'), 'running');
      await me.host('mv app web');
      const { status, stderr } = await session.ended;
      assert.equal(status, 125);
      assert.match(stderr, /app" was moved, which sbx cannot follow/);
    });

    it('undoes a run', async () => {
      const me = user({ 'src/clean': 'clean\n', 'src/edited': 'old\n' });
      await me.host(`${GIT_INIT}; echo new >src/edited; mkdir notes; echo idea >notes/a; ln -s src link`);
      const look = 'find . -name .git -prune -o -printf "%p %y %m %l\\n" | sort; cat src/* notes/* || true';
      const before = await me.host(look);
      const edit = 'rm -r src notes link; mkdir -p made/deep; touch made/deep/new';
      assertRan(await me.sbx([...(await withClaude(me)), edit]));
      assert.match(await me.host(look), /made\/deep\/new/);
      assertRan(await me.sbx(['undo', '--yes']));
      assert.equal(await me.host(look), before);
    });

    it('keeps a sign-in for the next run, with its tokens outside', async () => {
      const { bed } = place();
      const account = await serveClaudeAccount(bed, { provider: createProvider({ command: 'true' }) });
      const me = user();
      const shell = await withClaude(me);
      const file = '~/.claude/.credentials.json';
      const signIn = `curl -s -d 'grant_type=authorization_code&code=mock-code' https://platform.claude.com/v1/oauth/token |
        sed -E 's/"(access|refresh)_token"/"\\1Token"/g; s/.*/{"claudeAiOauth":&}/' >${file}`;
      assertRan(await me.sbx([...shell, signIn]));
      const use = `token=$(node -p "require(process.argv[1]).claudeAiOauth.accessToken" ${file})
        curl -sf -H "authorization: Bearer $token" https://api.anthropic.com/api/oauth/profile; cat ${file}`;
      const output = assertRan(await me.sbx([...shell, use]));
      assert.equal(bed.requests.at(-1).headers.authorization, `Bearer ${account.issued.at(-1).accessToken}`);
      const tokens = account.issued.flatMap(Object.values);
      assertHoldsNone(output, tokens, 'the second run');
      assert.deepEqual(findInHomes(me, tokens), []);
    });

    it("brings managed settings from /Library, and runs Homebrew's git", async () => {
      const me = user({ file: '' });
      write(me.home, {
        'Library/Application Support/ClaudeCode/managed-settings.json': '{"model":"managed"}',
        'homebrew/bin/git': `#!/bin/sh\necho used >${me.home}/git-use\nexec /usr/bin/git "$@"\n`,
      });
      await me.host(GIT_INIT);
      const shell = await withClaude(me);
      // Only sbx sees these two folders, since an engine's virtual machine is not shown them.
      const onMac = `bwrap $(for top in /*; do [ $top = /opt ] || echo --dev-bind-try $top $top; done) \\
        --bind ~/Library /Library --bind ~/homebrew /opt/homebrew sbx ${shell.join(' ')}`;
      const script = 'cd /etc/claude-code; cat managed-settings.json; ! touch managed-settings.json';
      assert.equal(await me.host(`${onMac} '${script}'`), '{"model":"managed"}');
      assert.equal(read(me.home, 'git-use'), 'used\n');
    });

    it('takes the terminal in the foreground only', async () => {
      const terminal = await user().terminal();
      const line = `sbx run ${place().flags.join(' ')} --quiet -- sh -c 'test -t 1; echo "terminal $?"'`;
      terminal.type(line);
      await terminal.waitFor(/terminal 0\n\$$/);
      terminal.type(`${line} </dev/tty & wait $!; echo "ended $?"`);
      assert.match(await terminal.waitFor(/ended \d+/), /terminal 1[^]*ended 0/);
    });
  });
}
