import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { openMachine } from '../support/machine.ts';
import { needs } from '../support/tools.ts';
import { installToy } from './toy.ts';

const { lab, user } = await openMachine();

/** What `preset test` prints for the toy agent with these faults. */
async function tested(faults, changes = {}) {
  const preset = {
    schemaVersion: 1,
    name: 'toy',
    title: 'Toy',
    testedWith: '1',
    command: 'toy',
    providers: ['openai'],
    env: { TOY: faults },
    arguments: { yolo: ['--yes'], headless: ['do', '{prompt}'] },
    ...changes,
  };
  const me = user({ 'toy.json': JSON.stringify(preset) });
  const options = { env: { PATH: installToy(me, lab) }, timeout: 200_000 };
  const { stdout, stderr } = await me.sbx(['preset', 'test', './toy.json'], options);
  return stdout + stderr;
}

describe('preset test', { ...needs('tmux', 'curl'), concurrency: 3 }, () => {
  test('stops an agent that never exits', async () => {
    assert.match(
      await tested('never-exits', { test: { needsAccount: 'quicker' } }),
      /^FAIL {2}finishes.*\n +It sat idle/m,
    );
  });

  test('fails on a first-run screen that Enter would pass, and shows it', async () => {
    const report = await tested('trust-screen');
    assert.match(report, /^FAIL {2}opens at its prompt\n.*did not reach the model[^]*\| Trust this folder/m);
    assert.match(report, /failed 1 check/);
  });

  test('finds a shell tool by its schema, and ends the task with the tool for that', async () => {
    assert.match(
      await tested('none'),
      /^ok +finishes.*\nok +opens.*\nok +runs the command only[^]*conforms/m,
    );
  });

  test('lists the tools if none is a shell, and can be told which is', async () => {
    assert.match(
      await tested('odd-tool'),
      /test\.shellTool\.\n +Tools offered: run_editor, do_it, submit_and_exit/,
    );
    assert.match(
      await tested('odd-tool', { test: { shellTool: 'do_it', shellArgument: 'line' } }),
      /conforms/,
    );
  });

  test('fails if the command runs without yolo, unless the preset says so truly', async () => {
    const yolo = { byDefault: 'always' };
    assert.match(await tested('never-asks'), /^FAIL {2}runs the command only.*\n +The command ran without/m);
    assert.match(await tested('never-asks', { yolo }), /^skip {2}runs the command only[^]*conforms/m);
    assert.match(await tested('none', { yolo }), /^FAIL {2}finishes/m);
    assert.match(
      await tested('asks-on-screen', { yolo }),
      /^FAIL {2}runs the command only.*\n +On the full screen/m,
    );
  });

  test("excuses the screen of an agent that needs an account, but not that screen's hosts", async () => {
    const report = await tested('trust-screen,screen-host', { test: { needsAccount: 'it has a login' } });
    assert.match(report, /^skip {2}opens at its prompt\n +It needs an account: it has a login/m);
    assert.match(report, /news\.example\.com was refused[^]*failed 1 check/);
  });

  test('excuses only the files and the registry that the preset declares', async () => {
    const registry = (await user().host('npm config get registry')).trim();
    const declaring = (faults, writes) =>
      tested('', {
        env: { TOY: `litters,checks-registry,${faults}`, TOY_REGISTRY: registry },
        test: { writes, asksRegistry: 'its update check', needsAccount: 'quicker' },
      });
    assert.match(
      await declaring('', { '.toy': 'its tasks', '.toy-log': 'its log' }),
      /refused \S+: its update check[^]*except \.toy: its tasks[^]*conforms/,
    );
    const report = await declaring('late-host', { '.toy': 'its tasks' });
    assert.deepEqual(report.match(/\S+ (was refused|appeared)/g), [
      'late.example.com was refused',
      '.toy-log appeared',
    ]);
  });

  test('proves only hosts and key for a vendor with a format of its own', async () => {
    const vendor = {
      title: 'Acme',
      baseUrl: 'https://api.acme.example',
      paths: ['POST /talk'],
      key: 'ACME_API_KEY',
    };
    const acme = (script) => ({
      command: 'bash',
      providers: ['acme'],
      vendorProviders: { acme: vendor },
      arguments: { headless: ['-c', script, '{prompt}'] },
    });
    const talk = 'curl -s -d hi -H "Authorization: Bearer $ACME_API_KEY" https://api.acme.example/talk';
    assert.match(
      await tested('none', acme(talk)),
      /only hosts and key are proved[^]*added the key[^]*conforms/,
    );
    assert.match(await tested('none', acme('true')), /^FAIL {2}never holds a key\n +No request reached/m);
  });
});
