import assert from 'node:assert/strict';
import { test } from 'node:test';
import { baseImage, createContainerBed, needsBed } from '../support/container-bed.ts';
import { assertRan, write } from '../support/machine.ts';
import { backendFlags, newUser, TIME_LIMIT } from './users.ts';

const PRESET = {
  schemaVersion: 1,
  testedWith: '1.0.0',
  name: 'acme',
  title: 'Acme',
  command: 'true',
  providers: ['openai'],
  copyIn: { '.acme/{settings.json,RULES.md}': 'settings' },
  hostRun: { '.acme/{local.json,skills}': 'Acme runs them' },
  setup: {
    movedBy: { '.acme': '$ACME_HOME', '.acme.json': '$ACME_HOME/.acme.json' },
    servers: { '.acme.json': ['servers'] },
    commands: { '.acme/settings.json': ['hook'] },
    plugins: ['.acme/plugins'],
    imports: ['.acme/RULES.md'],
    parentInstructions: ['RULES.md'],
    projectSettings: ['.acme/local.json', '.acme/skills'],
  },
};

test(
  "a container has the user's set-up, and private project settings",
  { ...TIME_LIMIT, ...needsBed() },
  async (t) => {
    const bed = await createContainerBed({ engines: ['podman'] });
    t.after(() => bed.close());
    const user = newUser(bed, [], { '.acme/local.json': 'old\n', '.acme/skills/a': 'a\n' });
    write(user.home, {
      '.config/sbx/presets/acme.json': JSON.stringify(PRESET),
      'RULES.md': 'parent\n',
      'work/.acme.json': '{"servers":{"one":{"command":"server"}}}',
      'work/RULES.md': '@more.md\n',
      'work/more.md': 'imported\n',
      'work/settings.json': '{"hook":"sh $ACME_HOME/hook.sh"}',
      'work/hook.sh': 'echo hook',
      'work/plugins/p/code': 'plugin\n',
      'work/plugins/p/.env': 'canary\n',
    });
    bed.give(user.home);
    const look =
      'cd "$ACME_HOME"; cat ~/RULES.md more.md plugins/p/code; sh hook.sh; grep -ow server .acme.json';
    const change = 'echo new > .acme/local.json; echo b > .acme/skills/b';
    const script = `${change}; ${look}; cat plugins/p/.env; true`;
    const run = await user.sbx(
      ['shell', 'acme', ...backendFlags(bed, 'podman'), '--image', baseImage, '--', '-c', script],
      {
        env: { ACME_HOME: `${user.home}/work` },
      },
    );
    assert.equal(assertRan(run), await user.host(`ACME_HOME=~/work; ${look}`), run.stderr);
    const settings = 'cat .acme/local.json .acme/skills/*';
    assert.equal(await user.host(settings), 'old\na\n', 'before apply');
    assertRan(await user.sbx(['apply', '--yes']));
    assert.equal(await user.host(settings), 'new\na\nb\n', 'after apply');
  },
);
