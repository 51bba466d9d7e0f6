import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, eventually, openMachine, write } from '../support/machine.js';

const { lab, user } = await openMachine();
await lab.serve('docs.test');

test('the log is a table by host, with known telemetry labelled and no query', async () => {
  const me = user();
  const script =
    'for host in docs.test docs.test other.test data.charm.land; do curl -s "https://$host/?secret=canary"; done; true';
  const result = await me.sbx(['shell', 'crush', '--allow', 'docs.test', '--', '-c', script]);
  assertRan(result);
  assert.doesNotMatch(result.stderr, /charm/);

  const table = assertRan(await me.sbx(['log']));
  assert.match(table, /docs\.test:443 +allowed +2 +[\d.]+ k?B +[\d.]+ kB +--allow/);
  assert.match(table, /other\.test:443 +refused +1 .*not-listed/);
  assert.match(table, /data\.charm\.land:443 +refused +1 .*usage metrics/);
  const lines = assertRan(await me.sbx(['log', '--denied', '--json']))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  assert.deepEqual(
    lines.map(({ action, host, port, reason, rule }) => [action, host, port, reason, rule]),
    [
      ['deny', 'other.test', 443, 'not-listed', null],
      ['deny', 'data.charm.land', 443, 'excluded', '*.charm.land'],
    ],
  );
  assert.doesNotMatch(assertRan(await me.sbx(['log', '--json'])), /canary/);
  assertRan(await me.sbx(['log', 'no-such-run']), 125);
});

test('--follow prints decisions as they come, and ends with the run', async () => {
  const me = user();
  const session = await me.session();
  const following = me.start(['log', '--follow']);
  await session.ask('curl -s https://other.test');
  await eventually(() => /refused +other\.test:443/.test(following.stdout));
  await session.end();
  assertRan(await following.ended);
});

test('logs are bounded in age and number', async () => {
  const me = user();
  const logs = join(me.home, '.local/state/sbx/logs');
  const yesterday = new Date(Date.now() - 86_400_000).toISOString().slice(0, 10).replaceAll('-', '');
  const fill = (ids) =>
    write(
      logs,
      Object.fromEntries(
        ids.flatMap((id) => [
          [`${id}.json`, '{}'],
          [`${id}.jsonl`, ''],
        ]),
      ),
    );
  fill(['20200101-000000-old', `${yesterday}-000000-recent`]);
  assertRan(await me.inside('true'));
  assert.deepEqual(
    [/old/, /recent/].map((name) => name.test(readdirSync(logs).join())),
    [false, true],
  );
  fill(Array.from({ length: 150 }, (_, index) => `${yesterday}-000000-${index}`));
  assertRan(await me.inside('true'));
  assert.equal(readdirSync(logs).filter((name) => name.endsWith('.json')).length, 100);
});

test('a full disk is reported, and the command goes on under the same rules', async () => {
  const me = user();
  const state = join(me.root, 'small');
  const small = user({}, { XDG_STATE_HOME: state }, [
    'bwrap',
    '--dev-bind',
    '/',
    '/',
    '--size',
    '2000000',
    '--tmpfs',
    state,
  ]);
  const script =
    'cat /dev/zero > ~/fill 2>/dev/null; curl -s https://docs.test; curl -s https://other.test; echo " $?"; sleep 0.3';
  const result = await small.inside(script, ['--allow', 'docs.test']);
  assert.equal(assertRan(result), 'hello from docs.test 56\n');
  assert.match(result.stderr, /the log stopped \(ENOSPC/);

  const full = user({}, { XDG_STATE_HOME: state }, [
    'bwrap',
    '--dev-bind',
    '/',
    '/',
    '--size',
    '4096',
    '--tmpfs',
    state,
  ]);
  const refused = await full.inside('true');
  assertRan(refused, 125);
  assert.match(refused.stderr, /^sbx: cannot write to .*Free some space/);
});

test('why says what keeps a folder from being renamed, and its option lifts that', async () => {
  const me = user({ '.vscode/tasks.json': '{}' });
  assert.match(assertRan(await me.inside('mv .vscode moved 2>&1 || true')), /busy/);
  const { verdict, explanation, fix } = JSON.parse(assertRan(await me.sbx(['why', '.vscode', '--json'])));
  assert.equal(verdict, 'writable');
  assert.match(explanation, /cannot be renamed or removed, because \S+\/tasks\.json is read-only/);
  assertRan(await me.inside('mv .vscode moved', fix.split(' ')));
});

test('why names the deciding rule and its source, with no network', async () => {
  const me = user({ '.env': 'A=1', 'src/a.js': '', '.git/HEAD': '' });
  write(me.home, { '.config/sbx/config.yaml': 'allow: ["*.docs.test"]\ndeny: [bad.docs.test]' });
  const before = lab.lookups.length;
  const answers = [
    [['a.docs.test'], /allowed\. The rule \*\.docs\.test from .*config\.yaml/],
    [['docs.test'], /refused\. The rule \*\.docs\.test covers subdomains only[^]*--allow docs\.test/],
    [['https://bad.docs.test/x'], /refused\. The rule bad\.docs\.test from .*config\.yaml denies/],
    [['data.charm.land', 'crush'], /refused.*preset crush excludes it \(usage metrics/],
    [['169.254.169.254', '--allow', '*'], /refused.*no rule can allow/],
    [['localhost:11434'], /refused[^]*--host-port 11434/],
    [['.env'], /hidden.*matches \.env\*[^]*--reveal/],
    [['.git/config'], /read-only/],
    [['src/a.js'], /writable/],
    [['~/.ssh/id_rsa'], /not visible.*private home/],
  ];
  for (const [args, answer] of answers) assert.match(assertRan(await me.sbx(['why', ...args])), answer);
  assert.equal(lab.lookups.length, before);
});
