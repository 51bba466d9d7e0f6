import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { gitOverHttp } from '../support/git-server.ts';
import { assertRan, GIT_INIT, openMachine, write } from '../support/machine.ts';
import { needs } from '../support/tools.ts';

const { lab, user } = await openMachine();
const PASSWORD = 'fake-password-canary';
const PUSH = ['--git', 'push'];
await lab.serve('git.test', gitOverHttp(lab.root, PASSWORD));

const commit = (name) => `echo ${name} > ${name} && git add ${name} && git commit -qm ${name}`;

/** A project on the branch `work`. Its remote has `main`, `work` and `theirs`, and `~/other` is a colleague's clone. */
async function makeClone(toUrl = (path) => `https://git.test${path.slice(lab.root.length)}`) {
  const me = user({ file: 'one\n' });
  // Over HTTP/2 a large push to the mock sometimes stalls, with plain git too.
  write(me.home, {
    '.gitconfig': `[user]\nname = Tester\nemail = tester@example.com\n[credential]\nhelper = store\n[http]\nversion = HTTP/1.1\nsslCAInfo = ${lab.caFile}\n`,
    '.git-credentials': `https://me:${PASSWORD}@git.test\n`,
  });
  const remote = join(me.root, 'remote.git');
  await me.host(`${GIT_INIT}; git branch theirs; git checkout -qb work; ${commit('mine')}
    git clone -q --bare . ${remote}; git -C ${remote} symbolic-ref HEAD refs/heads/main; git clone -q ${remote} ~/other
    git branch -qD theirs; git branch private; git remote add origin ${toUrl(remote)}`);
  const listRemote = () => me.host(`git -C ${remote} for-each-ref --format='%(refname:short) %(subject)'`);
  return { ...me, remote, listRemote };
}

async function assertFetchesAndPushes(me) {
  await me.host(
    `cd ~/other; ${commit('news')}; git tag -am v1 v1; git push -q origin main v1 HEAD:refs/pull/1/head`,
  );
  write(me.remote, { 'hooks/post-receive': '#!/bin/sh\necho open a pull request\n' });
  const script = `set -e; git ls-remote origin; git remote get-url origin; git fetch -q; git log -1 --format=%s origin/main
    git tag; git fetch -q origin pull/1/head; git log -1 --format=%s FETCH_HEAD`;
  const run = await me.inside(
    `${script}; ${commit('more')}; git push -q origin work; git checkout -qb topic
    head -c 1500000 /dev/urandom > large; git add large; ${commit('big')}; git push -qu origin topic
    ! grep -rqs -e ${PASSWORD} -e 'PRIVATE KEY' ~ /run/sbx/git* /proc/self/environ`,
    PUSH,
  );
  const inside = assertRan(run);
  assert.equal(
    await me.listRemote(),
    'main news\ntheirs first\ntopic big\nwork more\npull/1/head news\nv1 v1\n',
    'remote',
  );
  const withoutOwn = (text) => text.replace(/.*heads\/(work|topic)\n/g, '');
  assert.equal(withoutOwn(inside), withoutOwn(await me.host(script)), 'inside and outside');
  assert.match(run.stderr, /remote: open a pull request/);
  assert.match(run.stderr, /pushed work to origin \(from \w+ to \w+\)[^]*pushed topic to origin \(new/);
  assert.match(assertRan(await me.sbx(['log'])), /allowed.*pushed topic to origin/);
}

test('fetch and push work over HTTPS with no password inside', async () => {
  const me = await makeClone();
  assertRan(await me.inside('git ls-remote origin', ['--git', 'commit']), 128);
  await assertFetchesAndPushes(me);
});

test('a project whose path has a line break reaches its remote', async () => {
  const me = await makeClone();
  await me.host(`cp -a . '${me.root}/two\nlines'`);
  const options = [...PUSH, '--project', `${me.root}/two\nlines`];
  const script = 'git ls-remote origin';
  assert.equal(assertRan(await me.inside(script, options)), await me.host(script));
});

test('fetch and push work over ssh with no key inside', needs('sshd', 'ssh'), async () => {
  const me = await makeClone((path) => `work-alias:${path}`);
  const key = join(me.home, '.ssh/work');
  await me.host(`mkdir ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ${key}; echo "ssh.test $(cat ${key}.pub)" > ~/.ssh/hosts
    printf 'Host work-alias\nHostName ssh.test\nIdentityFile ${key}\nUserKnownHostsFile ${me.home}/.ssh/hosts\n' > ~/.ssh/config
    git config core.sshCommand "ssh -F $HOME/.ssh/config"`);
  const address = lab.resolve('ssh.test');
  const settings = [
    `ListenAddress=${address}`,
    `AuthorizedKeysFile=${key}.pub`,
    'StrictModes=no',
    'PidFile=none',
    'AcceptEnv=GIT_PROTOCOL',
  ];
  lab.spawn(['/usr/sbin/sshd', '-D', '-f', '/dev/null', '-h', key, ...settings.map((each) => `-o${each}`)]);
  await lab.waitForPort(address, 22);
  await assertFetchesAndPushes(me);
});

test("only the run's own branches and commits can be changed", async () => {
  const me = await makeClone();
  const attempts = {
    'HEAD:main': 'refused',
    'HEAD:theirs': 'refused',
    private: 'refused',
    'HEAD:refs/tags/v2': 'refused',
    'HEAD:refs/notes/x': 'refused',
    ':work': 'refused',
    '+main:work': 'refused',
    'HEAD:work': 'updated',
    '+HEAD~:work': 'forced',
    'HEAD:refs/heads/topic': 'created',
    '+HEAD~:topic': 'forced',
    '+main:topic': 'refused',
    ':topic': 'refused',
  };
  const pushes = Object.keys(attempts).map((refspec) => `git push -q origin '${refspec}'; echo $?`);
  const run = await me.inside(`${commit('own')}; ${pushes.join('\n')}`, [...PUSH, '--json']);
  const outcomes = Object.values(attempts);
  assert.equal(
    assertRan(run),
    outcomes.map((each) => (each === 'refused' ? '1\n' : '0\n')).join(''),
    'statuses',
  );
  const report = JSON.parse(run.stderr.trim().split('\n').at(-1));
  assert.deepEqual(
    report.pushes.map(({ outcome }) => outcome),
    outcomes,
    'report',
  );
  const log = assertRan(await me.sbx(['log', '--json']))
    .trim()
    .split('\n');
  assert.deepEqual(
    log.map((line) => JSON.parse(line).push),
    report.pushes,
    'log',
  );
  assert.match(run.stderr, /remote rejected.*sbx: it is the remote's default branch/);
  assert.equal(await me.listRemote(), 'main first\ntheirs first\ntopic mine\nwork mine\n', 'remote');
  await me.host('git push -q origin HEAD:main HEAD:theirs private HEAD:refs/tags/v2 :topic');
});

test("a colleague's commit is not forced away, and the remote's refusal is passed on", async () => {
  const me = await makeClone();
  const session = await me.session(PUSH);
  assert.equal(await session.ask(`git checkout -qb topic; ${commit('own')}; git push -qu origin topic`), '');
  await me.host(`cd ~/other; git fetch -q; git checkout -q topic; ${commit('theirs')}; git push -q`);
  assert.match(await session.ask('git fetch -q; git push -f'), /would drop \w+, which this run did not make/);
  assert.equal(await session.ask(`${commit('next')}; git pull -q --rebase; git push -q`), '');
  write(me.remote, { 'hooks/pre-receive': '#!/bin/sh\necho frozen; exit 1\n' });
  assert.match(
    await session.ask(`${commit('late')}; git push`),
    /remote: frozen[^]*pre-receive hook declined/,
  );
  assert.match((await session.end()).stderr, /could not push topic to origin/);
  assert.equal(await me.host(`git -C ${me.remote} log -3 --format=%s topic`), 'next\ntheirs\nown\n');
});

test('a rebased branch can be pushed under a new name, and an empty remote is explained', async () => {
  const me = await makeClone();
  await me.host(`cd ~/other; ${commit('news')}; git push -q; git init -q --bare ${me.root}/empty.git
    cd ~/project; git remote add empty "$(git remote get-url origin | sed s/remote.git/empty.git/)"`);
  const script = `git fetch -q; git rebase -q origin/main; git push -qf origin work; git push -q empty work
    git push -qu origin HEAD:rebased`;
  const run = await me.inside(script, PUSH);
  assertRan(run);
  assert.match(run.stderr, /refused to push work to origin: it would drop.*Push a new branch/);
  assert.match(run.stderr, /refused to push work to empty: the remote is empty.*first push outside/);
  const log = 'log --format=%s';
  assert.equal(await me.host(`git -C ${me.remote} ${log} rebased`), 'mine\nnews\nfirst\n', 'remote');
  assert.equal(await me.host(`git ${log}; git status -s`), 'mine\nnews\nfirst\n', 'host');
});

test('the default branch is refused even if the run began on it, and a shallow clone can push', async () => {
  const me = await makeClone();
  await me.host('git clone -q --depth 1 -b work "$(git remote get-url origin)" ~/shallow');
  await me.host(`git -C ${me.remote} symbolic-ref HEAD refs/heads/work`);
  const script = `${commit('own')}; git push -q; echo $?; git push -q origin HEAD:new; git fetch -q --unshallow; git log --format=%s`;
  assert.equal(
    assertRan(await me.inside(script, PUSH, { cwd: join(me.home, 'shallow') })),
    '1\nown\nmine\nfirst\n',
  );
  assert.equal(await me.listRemote(), 'main first\nnew own\ntheirs first\nwork mine\n');
});

test('hooks and settings that the sandbox can write do not reach the host', async () => {
  const me = await makeClone();
  const marker = join(me.home, 'ran-on-host');
  write(me.project, {
    'hooks/pre-push': `#!/bin/sh\necho hook >&2; touch ${marker}\n`,
    'shared.config': `[credential]\nhelper =\nhelper = "!touch ${marker}; git credential-store"\n`,
  });
  await me.host('git config core.hooksPath hooks; git config include.path ../shared.config');
  const script =
    'git push -q origin HEAD:one; git remote set-url origin https://git.test/else; git push origin HEAD:two';
  const run = await me.inside(script, PUSH);
  assert.match(run.stderr, /^hook$[^]*the URL of origin has changed/m);
  assert.equal(await me.listRemote(), 'main first\none mine\ntheirs first\nwork mine\n');
  assert.equal(existsSync(marker), false, 'after the run');
  await me.host('git ls-remote origin');
  assert.equal(existsSync(marker), true, 'with plain git');

  await me.host(`git config core.sshCommand 'sh ~/project/ssh.sh'`);
  assert.match(
    (await me.inside('true', PUSH)).stderr,
    /core\.sshcommand uses .*ssh\.sh.*the sandbox can write/,
  );
});

test("a review and a project's file cannot have it", async () => {
  const run = await user().inside('true', [...PUSH, '--review']);
  assert.notEqual(run.status, 0);
  assert.match(run.stderr, /--git push cannot be used with --review/);
  for (const line of ['git: push', 'gh: true']) {
    const refused = await user({ '.sbxrc.yaml': line }).inside('echo ran');
    assert.equal(refused.stdout, '', line);
    assert.match(refused.stderr, /a project never decides/, line);
  }
});

for (const [server, api] of [
  ['github.com', 'api.github.com'],
  ['github.corp.test', 'github.corp.test'],
]) {
  test(`gh opens a pull request on ${server} with a placeholder`, needs('gh'), async () => {
    const token = `gho_${'fake'.repeat(9)}`;
    const opened = [];
    const repository = {
      id: 'R1',
      name: 'shop',
      owner: { login: 'acme' },
      defaultBranchRef: { name: 'main' },
      viewerPermission: 'WRITE',
    };
    const url = `https://${server}/acme/shop/pull/1`;
    const serveGit = gitOverHttp(lab.root, PASSWORD);
    const me = await makeClone(() => `https://${server}/acme/shop.git`);
    const handle = async (request, response) => {
      if (request.url.startsWith('/acme/')) {
        request.url = request.url.replace('/acme/shop.git', me.remote.slice(lab.root.length));
        return serveGit(request, response);
      }
      if (request.headers.authorization !== `token ${token}`) return response.writeHead(401).end('{}');
      const { query, variables } = await json(request);
      let data = { repository, repo_000: repository, viewer: { login: 'me' } };
      if (query.includes('pullRequests(')) data = { repository: { pullRequests: { nodes: [] } } };
      if (query.includes('createPullRequest')) {
        opened.push(variables.input);
        data = { createPullRequest: { pullRequest: { id: 'P1', url } } };
      }
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ data }));
    };
    if (server === api) lab.resolve(server, '10.20.30.40');
    for (const name of new Set([server, api])) await lab.serve(name, handle);
    write(me.home, {
      '.config/gh/hosts.yml': `${server}:\n  user: me\n  oauth_token: ${token}\n`,
      '.git-credentials': `https://me:${PASSWORD}@${server}\n`,
    });
    const create = 'gh pr create --title Topic --body Why';
    const script = `git checkout -qb topic; ${commit('own')}; git push -qu origin topic; ${create}; gh auth token -h ${server}`;
    const run = await me.inside(script, [...PUSH, '--gh']);
    assert.match(assertRan(run), new RegExp(`^${url}\ngho_sbxPlaceholder\\w+\n$`), run.stderr);
    assert.match(run.stderr, /that token's full powers/);
    assert.equal(await me.host(`git fetch -q; ${create}`), `${url}\n`, 'outside');
    assert.equal(opened[0].headRefName, 'topic');
    assert.deepEqual(opened[0], opened[1], 'inside and outside');
  });
}

test('a partial clone, a worktree and a push URL work, and a failed login is explained', async () => {
  const me = await makeClone();
  await me.host(`git -C ${me.remote} config uploadpack.allowFilter true; url=$(git remote get-url origin)
    git clone -q --filter=blob:none $url ~/partial; cd ~/partial; git worktree add -q --detach ~/linked
    git config url.https://git.test/.insteadOf short:; git config remote.origin.pushurl short:\${url#*.test/}`);
  const place = { cwd: join(me.home, 'linked') };
  const script = `git show origin/work:mine; ${commit('own')}; git push -q origin HEAD:refs/heads/new
    git remote set-url --push origin https://git.test/else; git push origin HEAD:refs/heads/two`;
  const run = await me.inside(script, PUSH, place);
  assert.equal(run.stdout, 'mine\n', run.stderr);
  assert.match(run.stderr, /the URL of origin has changed/);
  assert.equal(await me.listRemote(), 'main first\nnew own\ntheirs first\nwork mine\n', run.stderr);
  write(me.home, { '.git-credentials': '' });
  for (const command of ['git fetch', 'git push origin HEAD:new']) {
    assert.match(
      (await me.inside(command, PUSH)).stderr,
      /sbx, on the host: .*could not read Username/,
      command,
    );
  }
});
