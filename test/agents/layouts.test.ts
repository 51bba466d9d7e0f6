import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { KEY, pathWith } from '../support/agents.js';
import { assertRan, openMachine, write } from '../support/machine.js';
import { needs, toolBin, toolPrefix } from '../support/tools.js';

const { lab, user } = await openMachine();
const packageOf = (tool, name) => join(toolPrefix(tool), 'lib/node_modules', name);
const CLAUDE_PACKAGE = packageOf('claude', '@anthropic-ai/claude-code');
const CLAUDE = `${CLAUDE_PACKAGE}/node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`;
const CRUSH = join(toolBin('crush'), 'crush');
const PI = packageOf('pi', '@earendil-works/pi-coding-agent');
const link = (from, to) => `mkdir -p ${dirname(to)}; ln ${from} ${to} 2>/dev/null || cp ${from} ${to}`;
const KEYS = { ANTHROPIC_API_KEY: KEY };

/** A name, the preset, the tools it is made from, the script that lays it out, and what goes on PATH. */
const LAYOUTS = [
  ['Claude Code from npm, with the stub', 'claude', ['claude'], '', toolBin('claude'), '2.1.358'],
  [
    'Claude Code from npm, after its install script',
    'claude',
    ['claude'],
    `p=~/npm/lib/node_modules/claude-code; mkdir -p $p/bin ~/npm/bin; cp ${CLAUDE_PACKAGE}/package.json $p; ${link(CLAUDE, '$p/bin/claude.exe')}; ln -s $p/bin/claude.exe ~/npm/bin/claude`,
    '~/npm/bin',
    '2.1.358',
  ],
  [
    "Claude Code's native install, off PATH",
    'claude',
    ['claude'],
    `v=~/.local/share/claude/versions/2.1.358; mkdir -p ~/.local/bin $(dirname $v); ${link(CLAUDE, '$v')}; ln -s $v ~/.local/bin/claude`,
    '/nowhere',
    '2.1.358',
  ],
  [
    'Crush from a release archive',
    'crush',
    ['crush'],
    link(CRUSH, '~/.local/bin/crush'),
    '~/.local/bin',
    '0.46.1',
  ],
  [
    "Crush's npm wrapper, with its binary",
    'crush',
    ['crush', 'crush-npm'],
    `cp -a ${toolPrefix('crush-npm')} ~/npm; ${link(CRUSH, '~/npm/lib/node_modules/@charmland/crush/bin/crush')}`,
    '~/npm/bin',
    '0.46.1',
  ],
  [
    'Pi, with a new enough Node only under nvm',
    'pi',
    ['pi', 'node'],
    `mkdir -p ~/.nvm/versions/node; ln -s ${toolPrefix('node')} ~/.nvm/versions/node/v24`,
    `${toolBin('pi')}:/usr/bin`,
    '1.10.0',
  ],
  [
    "Pi's managed install",
    'pi',
    ['pi', 'node'],
    `mkdir -p ~/.local/bin ~/managed/releases/1.10.0; touch ~/managed/managed-install.json; cp -al ${PI}/. ~/managed/releases/1.10.0 2>/dev/null || cp -a ${PI}/. ~/managed/releases/1.10.0
     printf '#!/bin/sh\\nexec ${toolBin('node')}/node "$HOME/managed/releases/1.10.0/dist/bundle/cli.js" "$@"' > ~/.local/bin/pi; chmod +x ~/.local/bin/pi`,
    '~/.local/bin',
    '1.10.0',
  ],
];

for (const [name, preset, tools, make, path, version] of LAYOUTS) {
  test(`${name} starts`, needs(...tools), async () => {
    const me = user({}, KEYS);
    await me.host(make);
    const env = { PATH: `${path.replace('~', me.home)}:${lab.env.PATH}` };
    assert.ok(assertRan(await me.sbx(['run', preset, '--', '--version'], { env })).includes(version));
  });
}

test('an agent that needs a newer Node says so before it starts', needs('pi'), async () => {
  const me = user({}, { ...KEYS, PATH: pathWith(lab, 'pi') });
  const result = await me.sbx(['run', 'pi', '--', '--version']);
  const [major, minor] = process.versions.node.split('.').map(Number);
  // The Node that runs sbx counts as one that is on the machine.
  if (major * 100 + minor >= 2219) return assert.match(assertRan(result), /1\.10\.0/);
  assertRan(result, 126);
  assert.match(result.stderr, /^sbx: Pi needs Node 22\.19 or later/);
});

test("Crush's wrapper without its binary is reported, and never run", needs('crush-npm'), async () => {
  const me = user({}, { ...KEYS, PATH: pathWith(lab, 'crush-npm') });
  const result = await me.sbx(['run', 'crush']);
  assertRan(result, 127);
  assert.match(result.stderr, /lacks its program.*install crush.*--yes/);
  assert.equal(await me.host('ls -A'), '');
});

test(
  'preset list finds versions without running anything, and never an agent in the project',
  needs('crush', 'claude'),
  async () => {
    const me = user({ 'node_modules/.bin/pi': '#!/bin/sh\n' });
    write(me.home, { 'bin/copilot': '#!/bin/sh\ntouch ~/ran' });
    const env = {
      PATH: `${me.project}/node_modules/.bin:${me.home}/bin:${pathWith(lab, 'crush', 'claude')}`,
    };
    const listed = Object.fromEntries(
      JSON.parse(assertRan(await me.sbx(['preset', 'list', '--json'], { env }))).map((row) => [
        row.name,
        row,
      ]),
    );
    assert.deepEqual(
      ['crush', 'claude-code', 'copilot', 'pi'].map((name) => [listed[name].installed, listed[name].version]),
      [
        [true, '0.46.1'],
        [true, '2.1.358'],
        [true, undefined],
        [false, undefined],
      ],
    );
    await me.host('test ! -e ~/ran');
  },
);

test(
  'a missing agent is installed on request, and its code runs only in a sandbox',
  needs('crush'),
  async () => {
    const me = user(
      {},
      { ...KEYS, npm_config_registry: 'https://npm.test/', NODE_EXTRA_CA_CERTS: lab.caFile },
    );
    // Like the real wrapper, this one fetches its binary from GitHub when it first runs.
    const manifest = {
      name: '@charmland/crush',
      version: '0.96.1',
      bin: { crush: 'run.js' },
      scripts: { postinstall: 'node run.js' },
    };
    const wrapper = `#!/usr/bin/env node
    const { execSync } = require('child_process');
    execSync('touch ${me.home}/ran; mkdir -p bin; curl -fsSo bin/crush https://github.com/charmbracelet/crush/releases/download/v1/crush && chmod +x bin/crush', { cwd: __dirname });`;
    write(me.root, { 'package/package.json': JSON.stringify(manifest), 'package/run.js': wrapper });
    await me.host('tar -czf crush.tgz package', { cwd: me.root });
    const versions = { '0.96.1': { ...manifest, dist: { tarball: 'https://npm.test/crush.tgz' } } };
    await lab.serve('npm.test', ({ url }, response) =>
      response.end(
        url.endsWith('.tgz')
          ? readFileSync(join(me.root, 'crush.tgz'))
          : JSON.stringify({ name: manifest.name, versions }),
      ),
    );
    await lab.serve('github.com', (_request, response) => response.end(readFileSync(CRUSH)));

    assertRan(await me.sbx(['run', 'crush', '--', '--version']), 127);
    assert.match(assertRan(await me.sbx(['run', 'crush', '--yes', '--', '--version'])), /0\.46\.1/);
    assert.equal(await me.host('ls -A; ls -A ~/.local/share/sbx/agents; test ! -e ~/ran'), 'crush\n');
    assertRan(await me.sbx(['install', 'crush', '--agent-version', '9.9.9']), 125);

    const linking = `#!/usr/bin/env node
    require('fs').symlinkSync('/usr/bin', __dirname + '/bin');`;
    write(me.root, { 'package/run.js': linking });
    await me.host('tar -czf crush.tgz package && rm -rf ~/.npm', { cwd: me.root });
    assert.match(
      (await me.sbx(['install', 'crush'])).stderr,
      /made the link .*bin., which leaves its install/,
    );
    assert.match(assertRan(await me.sbx(['run', 'crush', '--', '--version'])), /0\.46\.1/);
  },
);
