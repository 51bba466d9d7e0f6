import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parse } from 'yaml';
import { assertRan, GIT_INIT, openMachine, read, snapshot, write } from '../support/machine.js';

const { user } = await openMachine();
const limit = { timeout: 60_000 };
const words = (text) => text.split(' ');
const COMPOSE = words('export compose --out box');
const agentIn = (...folder) => parse(read(...folder, 'compose.yaml')).services.agent;
const unwrapped = (text) => text.replace(/\n(#|\/\/) {3}/g, ' ');

test('an export holds no secret and no path of the user', limit, async () => {
  const { sbx, host, home, project, root } = user(
    { '.env': 'hush-file', '.npmrc': '_authToken=hush-npm', 'app/.keep': '' },
    { OPENROUTER_API_KEY: 'hush-key', DEPLOY: 'hush-deploy', PASSED: 'hush-passed' },
  );
  await host(`cd app && ${GIT_INIT} && git remote add origin https://me:hush-git@git.test/x`);
  write(home, { '.config/sbx/config.yaml': 'allow: [mine.test]', 'notes/a': '' });
  const values = {
    MY_TOKEN: 'hush-token',
    DATABASE: 'postgres://me:hush-url@db.test/x',
    SHAPED: 'ghp_hush',
    RANDOM: 'hush4Kx9Qm2Lp7Zt1Vb8Nc3',
    COPY: 'the hush-key again',
  };
  const flags = [
    ...Object.entries(values).flatMap(([name, value]) => ['--env', `${name}=${value}`]),
    ...words(`--secret DEPLOY@deploy.test --env PASSED --env UNSET --env MAX_TOKENS=4096 --ro ~/notes`),
    ...words(`--env BUILD=${project}/build`),
  ];
  const results = [
    await sbx([...COMPOSE, 'crush', ...flags]),
    await sbx(['export', 'devcontainer', 'crush', ...flags, '--project', 'app']),
    await sbx(['export', 'squid', 'crush', ...flags]),
  ];
  const files = [snapshot(join(project, 'box')), snapshot(join(project, 'app/.devcontainer'))];
  const text = JSON.stringify([files, results.map((result) => assertRan(result))]);

  assert.match(text, /mine\.test/);
  assert.doesNotMatch(text + results.map(({ stderr }) => stderr), /hush/);
  assert.ok(!text.includes(root));
  const { environment, volumes } = agentIn(project, 'box');
  for (const name of [...Object.keys(values), ...words('OPENROUTER_API_KEY DEPLOY PASSED UNSET')]) {
    assert.equal(environment[name], null, name);
  }
  assert.equal(environment.MAX_TOKENS, '4096');
  assert.equal(environment.BUILD, '/workspaces/project/build');
  assert.match(results[0].stderr, /--env MY_TOKEN looks like a secret/);
  for (const path of ['.env', '.npmrc', 'app/.git/config']) {
    assert.equal(volumes.find(({ target }) => target === `/workspaces/project/${path}`).source, './empty');
  }
  assert.ok(agentIn(project, 'app/.devcontainer').volumes.some(({ source }) => source === '${HOME}/notes'));
});

test('a pattern of variables is named as not enforced, and is not taken for a name', limit, async () => {
  const { sbx, project } = user();
  const result = await sbx([...COMPOSE, '--env', 'VITE_*']);
  assertRan(result);
  assert.match(result.stderr, /--env 'VITE_\*': name each variable instead/);
  assert.equal('VITE_*' in agentIn(project, 'box').environment, false);
});

test('nothing is replaced without --force', limit, async () => {
  const { sbx, project } = user({
    'box/squid.conf': 'mine',
    'box/other': 'mine',
    '.devcontainer/Dockerfile': 'mine',
  });
  const before = snapshot(project);
  for (const args of [COMPOSE, words('export devcontainer')]) {
    const result = await sbx(args);
    assertRan(result, 125);
    assert.match(result.stderr, /already has (squid\.conf|Dockerfile)\. Nothing was written.*--force/);
  }
  assert.deepEqual(snapshot(project), before);

  assertRan(await sbx([...COMPOSE, '--force']));
  assert.match(read(project, 'box/squid.conf'), /^http_port 3128$/m);
  assert.equal(read(project, 'box/other'), 'mine');
});

test('an export is the same each time', limit, async () => {
  const { sbx, project } = user({ '.env': 'x' });
  const args = words('export devcontainer claude --force');
  assertRan(await sbx(args));
  const first = snapshot(project);
  assertRan(await sbx(args));
  assert.deepEqual(snapshot(project), first);
});

test('it writes through no link in the project, and not into the project itself', limit, async () => {
  const { sbx, home, project } = user({ 'box/other': '' });
  write(home, { target: 'mine' });
  mkdirSync(join(home, 'elsewhere'));
  symlinkSync(join(home, 'elsewhere'), join(project, '.devcontainer'));
  symlinkSync(join(home, 'target'), join(project, 'box/squid.conf'));

  assert.match((await sbx(words('export devcontainer --force'))).stderr, /through a link in the project/);
  assert.deepEqual(readdirSync(join(home, 'elsewhere')), []);
  assertRan(await sbx([...COMPOSE, '--force']));
  assert.equal(read(home, 'target'), 'mine');
  assert.match((await sbx(words('export compose --out .'))).stderr, /is the project itself/);
  assert.ok(!existsSync(join(project, 'compose.yaml')));
});

test('it warns of a folder that holds other files, and of masks that a clone lacks', limit, async () => {
  const { sbx, host } = user({ 'src/a.js': '' });
  await host(`${GIT_INIT} && echo A=1 >.env`);
  const own = await sbx(COMPOSE);
  assert.match(own.stderr, /in a clone without \.env, Docker makes them/);
  assert.doesNotMatch(own.stderr, /cannot change anything/);
  assert.match(
    (await sbx(words('export compose --out src'))).stderr,
    /cannot change anything in .* holds a\.js/,
  );
  assert.match((await sbx(words('export compose --out .git/box'))).stderr, /is in git's own folder/);
  assert.match((await sbx(words('export compose --out src/a.js/box'))).stderr, /cannot write in/);
  assert.match(assertRan(await sbx(words('help export compose'))), /--out <dir>[^]*An export enforces less/);
});

test('what is not enforced is named on standard error and in the files', limit, async () => {
  const { sbx, project } = user();
  const flags = words(
    'claude --allow udp://time.test:123 --deny a.test/x --host-port 5432 --git commit --memory 1G',
  );
  const squid = await sbx(['export', 'squid', ...flags]);
  const compose = await sbx([...COMPOSE, ...flags, '--publish', '5173']);
  const ofRules = [
    /key injection/,
    /every method and path is open on api\.anthropic\.com/,
    /all of a\.test is refused/,
    /udp:\/\/time\.test:123: Squid carries no UDP/,
    /TLS server name/,
  ];
  for (const text of [squid.stderr, unwrapped(assertRan(squid))]) {
    for (const gap of [...ofRules, /--host-port, --git, --memory/]) assert.match(text, gap);
  }
  for (const text of [compose.stderr, unwrapped(read(project, 'box/compose.yaml'))]) {
    for (const gap of [...ofRules, /- --host-port:/, /- --git:/, /- --publish:/]) assert.match(text, gap);
    assert.doesNotMatch(text, /--memory/);
  }
});

test("a Dev Container lists the editor's hosts as not verified, and warns of forwarding", limit, async () => {
  const { sbx, project } = user();
  const { stderr } = await sbx(words('export devcontainer copilot'));
  for (const text of [stderr, unwrapped(read(project, '.devcontainer/devcontainer.json'))]) {
    assert.match(text, /forwards your ssh-agent.* git credentials/);
  }
  const rules = read(project, '.devcontainer/squid.conf');
  for (const rule of words('update.code.visualstudio.com marketplace.visualstudio.com github.com/login/*')) {
    assert.ok(rules.includes(`# allow ${rule} (VS Code, not verified`), rule);
  }
});

test('with no key it chooses a provider and says so', limit, async () => {
  const { sbx } = user();
  const chosen = await sbx(words('export squid pi'));
  assert.match(chosen.stderr, /the provider is OpenRouter .*--provider NAME/);
  assert.match(assertRan(chosen), /dstdomain -n openrouter\.ai$/m);

  const byKey = await sbx(words('export squid pi'), { env: { GROQ_API_KEY: 'x' } });
  assert.match(byKey.stderr, /the provider is Groq \(GROQ_API_KEY\)/);
  assert.doesNotMatch(assertRan(byKey), /openrouter/);
  assert.match(
    (await sbx([...COMPOSE, 'pi', '--provider', 'ollama'])).stderr,
    /--provider ollama .*cannot reach/,
  );
});

test("the agent gets its preset's arguments, switches and key variable", limit, async () => {
  const { sbx, project } = user();
  assertRan(await sbx([...COMPOSE, ...words('copilot --provider openai --yolo --timeout 90s --cpus 1.5')]));
  const { command, entrypoint, environment, cpus } = agentIn(project, 'box');

  assert.deepEqual([command[0], command.at(-1)], ['copilot', '--yolo']);
  assert.ok(command.includes('--disable-client-telemetry'));
  assert.equal(environment.COPILOT_AUTO_UPDATE, 'false');
  assert.equal(environment.COPILOT_PROVIDER_API_KEY, '${OPENAI_API_KEY:-}');
  assert.equal(environment.COPILOT_MODEL, null);
  assert.match(environment.JAVA_TOOL_OPTIONS, /-Dhttps\.proxyHost=proxy -Dhttps\.proxyPort=3128/);
  assert.deepEqual([entrypoint[0], entrypoint[3], cpus], ['timeout', '90', 1.5]);
});
