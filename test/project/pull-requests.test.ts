import assert from 'node:assert/strict';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { gitOverHttp } from '../support/git-server.ts';
import { assertRan, write } from '../support/machine.ts';
import { needs } from '../support/tools.ts';
import { commit, lab, makeClone, PASSWORD, PUSH } from './remotes.ts';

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
