import assert from 'node:assert/strict';
import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { finalReply, serveProvider } from '@sbx/testkit';
import { KEY, pathWith } from '../support/agents.js';
import { assertRan, openMachine, read, write } from '../support/machine.js';
import { needs, toolPrefix } from '../support/tools.js';

const { lab, user } = await openMachine();
const provider = await serveProvider(lab, { hosts: ['api.anthropic.com'], command: 'true' });

/** A user with a made-up agent that prints its arguments and what it can read, and a shim for it first on PATH. */
async function userWithShim() {
  const me = user({ '.env': 'canary' });
  const agent = (copy) => `#!/bin/sh\nprintf '${copy} [%s]' "$(cat .env 2>/dev/null)"; printf ' <%s>' "$@"\n`;
  write(me.home, {
    'bin/acme': agent('installed'),
    'editor/acme': agent('bundled'),
    'notes/a': '',
    '.config/sbx/presets/acme.yaml': JSON.stringify({
      schemaVersion: 1,
      name: 'acme',
      title: 'Acme',
      testedWith: '1',
      command: 'acme',
      providers: [],
      arguments: { pathOptions: ['--add-dir'], resume: ['--continue'] },
    }),
  });
  const shims = join(me.home, '.local/share/sbx/shims');
  const written = await me.sbx(['shim', 'acme']);
  assertRan(written);
  assert.ok(written.stderr.includes(`export PATH=${shims}:"$PATH"`), written.stderr);
  me.env.PATH = `${shims}:${me.home}/bin:${lab.env.PATH}`;
  return { ...me, shims, acme: (args, cwd = me.project) => lab.run(['acme', ...args], { cwd, env: me.env }) };
}

test("a shim hands every argument to the sandboxed agent, and takes sbx's options from config", async () => {
  const me = await userWithShim();
  write(me.project, {
    'planted.env': 'NODE_OPTIONS=--require ./planted.cjs',
    'planted.cjs': 'process.exit(9)',
  });
  const args = ['--yolo', '--env-file', 'planted.env', '', 'a b', '--', '--dry-run'];
  const printed = args.map((word) => ` <${word}>`).join('');
  assert.equal(
    assertRan(await lab.run([`${me.home}/bin/acme`, ...args], { cwd: me.project })),
    `installed [canary]${printed}`,
  );
  assert.equal(assertRan(await me.acme(args)), `installed []${printed}`);
  write(me.home, { '.config/sbx/config.yaml': 'reveal: [.env]' });
  assert.equal(assertRan(await me.acme(['x'])), 'installed [canary] <x>');
});

test('sbx never takes a shim for the agent, and a shim inside a sandbox does not nest', async () => {
  const me = await userWithShim();
  assert.equal(assertRan(await me.sbx(['acme', '--', 'x'])), 'installed [] <x>');
  assertRan(await me.sbx(['shim', 'acme', '--dir', '~/front']));
  const env = { PATH: `${me.home}/front:${me.env.PATH}` };
  const inside = assertRan(await me.inside('command -v acme; acme x', [], { env }));
  assert.equal(inside, `${me.home}/front/acme\ninstalled [] <x>`);
});

test("as an editor's wrapper it runs the editor's copy, unless a sandbox could have written that", async () => {
  const me = await userWithShim();
  assert.equal(assertRan(await me.acme([`${me.home}/editor/acme`, 'x'])), 'bundled [] <x>');
  write(me.project, { acme: '#!/bin/sh\necho planted' });
  assert.equal(assertRan(await me.acme([`${me.project}/acme`, 'x'])), 'installed [] <x>');
});

test('the version and the help work in the home, where a task is refused', async () => {
  const me = await userWithShim();
  const version = await me.acme(['--version'], me.home);
  assert.deepEqual([assertRan(version), version.stderr], ['installed [] <--version>', '']);
  assert.equal(assertRan(await me.acme(['mcp', '--help'], me.home)), 'installed [] <mcp> <--help>');
  assertRan(await me.acme(['task'], me.home), 125);
});

test('a file that is not a shim is never overwritten or removed', async () => {
  const me = await userWithShim();
  const before = read(me.home, 'bin/acme');
  for (const more of [[], ['--remove']]) {
    const result = await me.sbx(['shim', 'acme', '--dir', '~/bin', ...more]);
    assertRan(result, 125);
    assert.match(result.stderr, /is not a shim/);
  }
  assert.equal(read(me.home, 'bin/acme'), before);
  assertRan(await me.sbx(['shim', 'acme', '--dir', 'bin']), 125);
  assertRan(await me.sbx(['shim', 'acme']));
  assertRan(await me.sbx(['shim', 'acme', '--remove']));
  assert.ok(!existsSync(join(me.shims, 'acme')));
});

test("a folder that the agent's own option names is reported until it is shown", async () => {
  const me = await userWithShim();
  const args = ['--', '--add-dir', '../notes', '.'];
  const hidden = await me.sbx(['run', 'acme', ...args]);
  assert.deepEqual(hidden.stderr.match(/--add-dir names.*/g), [
    `--add-dir names "${me.home}/notes", which is not shown inside. To show it: --ro ${me.home}/notes, or --rw ${me.home}/notes`,
  ]);
  const shown = await me.sbx(['run', 'acme', '--ro', '../notes', ...args]);
  assertRan(shown);
  assert.doesNotMatch(shown.stderr, /--add-dir names/);
});

test('after a full-screen run, sbx gives the sandboxed way to resume', needs('tmux'), async () => {
  const terminal = await (await userWithShim()).terminal();
  terminal.resize(200, 40);
  terminal.type('sbx acme --allow a.test --env A=hidden');
  await terminal.waitFor(
    /resume inside the sandbox: \S+ run acme --allow a\.test --env A=\.\.\. -- --continue/,
  );
});

test(
  'the Agent SDK runs Claude Code through a shim, with its permission callback',
  needs('claude', 'agent-sdk'),
  async () => {
    const sdk = join(toolPrefix('agent-sdk'), 'lib/node_modules/@anthropic-ai/claude-agent-sdk/sdk.mjs');
    const me = user({ '.env': 'canary' }, { PATH: pathWith(lab, 'claude'), ANTHROPIC_API_KEY: KEY });
    write(me.home, {
      'program.mjs': `import { query } from '${sdk}';
      const canUseTool = async (name, updatedInput) => {
        console.log('asked', name);
        return { behavior: 'allow', updatedInput };
      };
      const options = { pathToClaudeCodeExecutable: process.argv[2], permissionMode: 'default', canUseTool };
      for await (const message of query({ prompt: 'do the task', options })) {
        if (message.type === 'result') console.log(message.result);
      }`,
    });
    assertRan(await me.sbx(['shim', 'claude']));
    provider.command = 'cp .env seen';
    const runWith = async (executable) => [
      await me.host(`node ~/program.mjs ${executable}`),
      read(me.project, 'seen'),
    ];
    const transcript = `asked Bash\n${finalReply}\n`;
    const real = (await me.sbx(['run', 'claude', '--dry-run', '--json'])).stdout;
    assert.deepEqual(await runWith(realpathSync(JSON.parse(real).command[0])), [transcript, 'canary']);
    assert.deepEqual(await runWith('~/.local/share/sbx/shims/claude'), [transcript, '']);
  },
);
