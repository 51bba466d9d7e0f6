// What a sandbox can and cannot do with a login whose tokens stay outside. curl stands for the agent.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { createProvider, serveClaudeAccount } from '@sbx/testkit';
import { assertHoldsNone, findInHomes, stateOf } from '../support/logins.js';
import { assertRan, eventually, openMachine, read, write } from '../support/machine.js';

const { lab, user } = await openMachine();
const claude = await serveClaudeAccount(lab, { provider: createProvider({ command: 'true' }) });
const FILE = '~/.claude/.credentials.json';
const STORED = 'logins/claude-code/anthropic.json';
const TOKEN_URL = 'https://platform.claude.com/v1/oauth/token';
const held = (field) => `$(grep -o '"${field}": *"[^"]*' ${FILE} | cut -d'"' -f4)`;
const PROFILE = `curl -s -o /dev/null -w '%{http_code}' -H "authorization: Bearer ${held('accessToken')}" https://api.anthropic.com/api/oauth/profile`;
const post = (url, form) => `curl -s -d "${form}" ${url}`;
const SIGN_IN = post(TOKEN_URL, 'grant_type=authorization_code&code=mock-code');
const RENEW = post(TOKEN_URL, `grant_type=refresh_token&refresh_token=${held('refreshToken')}`);
const allTokens = () => claude.issued.flatMap(Object.values);
const lastBearer = () =>
  lab.requests.findLast(({ host }) => host === 'api.anthropic.com').headers.authorization;

function twoProjects() {
  const me = user({ 'one/a': '', 'two/a': '' });
  const placeOf = (project) => ({ cwd: join(me.project, project) });
  const line = (script, flags = []) => ['shell', 'claude', ...flags, '--', '-c', script];
  const shell = (script, { project = 'one', flags = [] } = {}) =>
    me.sbx(line(script, flags), placeOf(project));
  return { me, shell, line, placeOf };
}

function loggedIn(expiresAt = Date.now() + 3_600_000) {
  const machine = twoProjects();
  const tokens = claude.issue();
  const fields = { claudeAiOauth: { ...tokens, expiresAt } };
  write(stateOf(machine.me), { [STORED]: JSON.stringify({ version: 1, fields }) });
  return { ...machine, tokens };
}

test('ten runs at once spend a single-use token once', async () => {
  const { me, line, placeOf } = loggedIn();
  const runs = Array.from({ length: 10 }, (_, index) =>
    me.start(line(`echo up; read _; ${PROFILE}`), placeOf(index % 2 ? 'one' : 'two')),
  );
  for (const run of runs) {
    await eventually(
      () => run.stdout,
      () => run.stderr,
    );
  }
  const before = claude.issued.length;
  claude.expire();
  for (const { child } of runs) child.stdin.end('\n');
  for (const run of runs) assert.equal(assertRan(await run.ended), 'up\n200');
  assert.equal(claude.issued.length, before + 1);
  assert.deepEqual(claude.refused, []);
  assert.ok(read(stateOf(me), STORED).includes(claude.issued.at(-1).refreshToken));
});

test("a token that is about to end is renewed first, and the agent's own renewal gets placeholders", async () => {
  const { me, shell } = loggedIn(Date.now() + 1000);
  const before = claude.issued.length;
  const output = assertRan(await shell(`${PROFILE}; ${RENEW}; ${RENEW}; env; cat ${FILE}`));
  assert.match(output, /^200\{"access_token":"sk-ant-oat01-sbxLogin/);
  assert.equal(claude.issued.length, before + 1);
  assert.equal(lastBearer(), `Bearer ${claude.issued.at(-1).accessToken}`);
  assertHoldsNone(output, allTokens(), 'replies, variables and the file');
  assert.deepEqual(findInHomes(me, allTokens()), []);
});

test('the sandbox cannot change accounts, mint a key or log out', async () => {
  const { me, shell, tokens } = loggedIn();
  const other = claude.issue();
  const [stored, from] = [read(stateOf(me), STORED), lab.requests.length];
  const steps = {
    'sign in': SIGN_IN,
    'other spelling': SIGN_IN.replace('/token', '/%74oken/'),
    'other token': post(TOKEN_URL, `grant_type=refresh_token&refresh_token=${other.refreshToken}`),
    'other grant': post(TOKEN_URL, 'grant_type=urn:ietf:params:oauth:grant-type:token-exchange'),
    mint: post('https://api.anthropic.com/api/oauth/claude_cli/create_api_key', ''),
  };
  const script = [
    ...Object.entries(steps).map(([label, step]) => `echo "${label}: $(${step})"`),
    post(`${TOKEN_URL}/revoke`, `token=${held('refreshToken')}`),
    `echo '${JSON.stringify({ claudeAiOauth: other })}' > ${FILE}`,
    PROFILE,
  ];
  // Opening the whole host must change nothing.
  const result = await shell(script.join('; '), { flags: ['--allow', 'platform.claude.com'] });
  for (const label of Object.keys(steps)) {
    assert.match(assertRan(result), new RegExp(`^${label}: .*access_denied`, 'm'));
  }
  assert.match(result.stderr, /set ANTHROPIC_API_KEY[^]*logout claude-code/);
  assert.deepEqual(
    lab.requests.slice(from).map(({ path }) => path),
    ['/api/oauth/profile'],
  );
  assert.equal(lastBearer(), `Bearer ${tokens.accessToken}`);
  assert.equal(read(stateOf(me), STORED), stored);
  assert.match(assertRan(await shell(`cat ${FILE}`)), /sbxLogin/);
});

test('a sign-in inside serves its project alone, until the user shares it', async () => {
  const { me, shell, placeOf } = twoProjects();
  const asFile = `sed -E 's/"(access|refresh)_token"/"\\1Token"/g; s/.*/{"claudeAiOauth":&}/'`;
  const signedIn = await shell(`${SIGN_IN} | ${asFile} > ${FILE}; ${PROFILE}; ${SIGN_IN}; cat ${FILE}`);
  assert.match(assertRan(signedIn), /^200.*a login is stored/);
  assert.match(signedIn.stderr, /this project alone.*login claude-code --share/);
  assertHoldsNone(signedIn.stdout, allTokens(), 'the sign-in');
  const bearerIn = async (project) => assertRan(await shell(PROFILE, { project })) && lastBearer();
  const own = `Bearer ${claude.issued.at(-1).accessToken}`;
  assert.equal(await bearerIn('one'), own);
  assert.equal(await bearerIn('two'), undefined);
  assertRan(await me.sbx(['login', 'claude', '--share'], placeOf('two')), 125);
  assertRan(await me.sbx(['login', 'claude', '--share'], placeOf('one')));
  assert.equal(await bearerIn('two'), own);
});

test('a rejection names the way to hand the token in, and the next plain run takes it back', async () => {
  const { me, shell, tokens } = loggedIn();
  const flags = ['--no-intercept', 'platform.claude.com'];
  assertRan(await shell('true'));
  const inside = await shell(`cat ${FILE}; ${post(`${TOKEN_URL}/revoke`, `token=${held('refreshToken')}`)}`, {
    flags,
  });
  assert.ok(assertRan(inside).includes(tokens.accessToken));
  assert.match(inside.stderr, /credential is inside \(anthropic login\)/);
  assert.equal(claude.revoked.pop(), tokens.refreshToken);

  claude.expire();
  const rejected = await shell(PROFILE, { project: 'two' });
  assert.equal(assertRan(rejected), '401');
  assert.ok(rejected.stderr.includes(flags.join(' ')), rejected.stderr);
  assert.deepEqual(claude.refused.splice(0), [tokens.refreshToken]);
  assert.deepEqual(findInHomes(me, allTokens()), []);
});

test('a logout ends the login for a run that is going, and one that cannot be revoked is kept', async () => {
  const { me, line, placeOf, tokens } = loggedIn();
  const failed = await me.sbx(['logout', 'claude'], { env: { HTTPS_PROXY: 'http://127.0.0.1:9' } });
  assertRan(failed, 125);
  assert.match(failed.stderr, /is kept.*--no-revoke/);
  const running = me.start(line(`${PROFILE}; read _; ${PROFILE}`), placeOf('one'));
  await eventually(() => running.stdout);
  assert.equal(lastBearer(), `Bearer ${tokens.accessToken}`);
  assertRan(await me.sbx(['logout', 'claude']));
  assert.equal(claude.revoked.pop(), tokens.refreshToken);
  running.child.stdin.end('\n');
  await running.ended;
  assert.equal(lastBearer(), undefined);
  assert.match((await me.sbx(['logout', 'claude'])).stderr, /not logged in/);
});
