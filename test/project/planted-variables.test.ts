import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertRan, openMachine, read, write } from '../support/machine.js';

const { user } = await openMachine();
const reportOf = async (me, script) => {
  const result = await me.inside(script, ['--quiet']);
  assertRan(result);
  return result.stderr;
};

test('a variable file that can steer an agent is reported once, by names alone', async () => {
  const me = user({ 'linked/values': 'A=1', 'app/a': '', 'api/a': '', 'big/a': '' });
  write(me.home, {
    '.config/sbx/presets/acme.json': JSON.stringify({
      ...{ schemaVersion: 1, name: 'acme', title: 'Acme', testedWith: '1.0', command: 'acme' },
      ...{ providers: ['openai'], setup: { movedBy: { '.acme': '$ACME_PLACE' } } },
    }),
  });
  const report = await reportOf(
    me,
    String.raw`echo CONTINUE_GLOBAL_DIR=./canary > .env
    printf '\xef\xbb\xbfexport NODE_OPTIONS="-r ./canary"\r\nOPENAI_BASE_URL: canary\r\n' > app/.env.local
    printf 'A="\nGEMINI_CLI_SYSTEM_SETTINGS_PATH=canary\n"' > api/.env.production
    echo ACME_PLACE=canary > linked/values; ln -s values linked/.env
    seq 10000 > big/.env`,
  );
  assert.match(report, /new +\.env: it sets CONTINUE_GLOBAL_DIR, which/);
  assert.match(report, /new +app\/\.env\.local: it sets NODE_OPTIONS, OPENAI_BASE_URL, which/);
  assert.match(report, /new +api\/\.env\.production: it sets GEMINI_CLI_SYSTEM_SETTINGS_PATH, which/);
  assert.match(report, /new +linked\/\.env: it sets ACME_PLACE, which/);
  assert.match(report, /new +big\/\.env: .* is over the limit/);
  assert.doesNotMatch(report, /canary/);
  assert.equal(await reportOf(me, 'true'), '');
  const changed = await me.inside('echo BASH_ENV=x >> .env', ['--quiet', '--reveal', '.env']);
  assert.match(changed.stderr, /changed \.env: it sets CONTINUE_GLOBAL_DIR, BASH_ENV, which/);
});

test('ordinary variable files, templates and a Python environment are not reported', async () => {
  const ordinary = 'DATABASE_URL=x\nGEMINI_API_KEY=x\nOMP_NUM_THREADS=4\nOPENAI_BASE_URL=\n# PATH=x\n';
  const me = user({ ordinary });
  const script = 'cp ordinary .env; echo PATH=x > .env.example; mkdir -p py/.env; echo PATH=x > py/.env/a';
  assert.equal(await reportOf(me, script), '');
  assert.equal(read(me.project, '.env'), ordinary);
});

test('a review marks only the variable file that can steer an agent', async () => {
  const me = user({ 'app/a': '' });
  assertRan(await me.inside('echo QWEN_HOME=x > .env; echo PORT=1 > app/.env', ['--review']));
  const diff = assertRan(await me.sbx(['diff']));
  assert.match(diff, /# host-run .*\.env: it sets QWEN_HOME/);
  assert.match(diff, /app\/\.env/);
  assert.equal(diff.match(/# host-run/g).length, 1);
});
