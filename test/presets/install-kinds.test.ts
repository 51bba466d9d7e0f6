import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { assertRan, openMachine, read, write } from '../support/machine.ts';
import { needs, toolBin, toolPrefix } from '../support/tools.ts';

const { lab, user } = await openMachine();
const AGENTS = '.local/share/sbx/agents';
const INDEX = 'https://index.example.com/simple/';

function archive(name, files) {
  write(join(lab.root, 'archives', name), files);
  return execFileSync('tar', ['-czf', '-', '-C', join(lab.root, 'archives'), name]);
}

const sourcePackage = (version) =>
  archive(`tiny_agent-${version}`, {
    'PKG-INFO': `Metadata-Version: 2.1\nName: tiny-agent\nVersion: ${version}\n`,
    'pyproject.toml': '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    'backend.py': read(import.meta.dirname, 'python-backend.py'),
  });
const sources = Object.fromEntries(
  ['1.0', '3.0', '6.6'].map((each) => [`/tiny_agent-${each}.tar.gz`, sourcePackage(each)]),
);
const release = archive('release', { tiny: readFileSync('/bin/echo') });
const downloads = {
  ...sources,
  '/simple/tiny-agent/': Object.keys(sources)
    .map((path) => `<a href="${path}">${path.slice(1)}</a>`)
    .join(''),
  '/1.0/tiny.tar.gz': release,
};
await lab.serve('index.example.com', (request, response) => {
  const body = downloads[request.url];
  const type = typeof body === 'string' ? 'text/html' : 'application/octet-stream';
  response.writeHead(body ? 200 : 404, { 'content-type': type }).end(body);
});

/** pipx first fetches pip, of which Python carries a copy. */
function servePip() {
  const wheel = execFileSync('find', [toolPrefix('pipx'), '-path', '*/ensurepip/*', '-name', 'pip-*.whl'])
    .toString()
    .trim();
  downloads['/simple/pip/'] = `<a href="/${basename(wheel)}">${basename(wheel)}</a>`;
  downloads[`/${basename(wheel)}`] = readFileSync(wheel);
}

function userWith(fields, { tool, files = {} } = {}) {
  const me = user({}, { OPENAI_API_KEY: 'sk-fake-key' });
  const preset = { schemaVersion: 1, name: 'tiny', title: 'Tiny', testedWith: '1.0', command: 'tiny' };
  write(me.home, {
    '.config/sbx/presets/tiny.json': JSON.stringify({ ...preset, providers: ['openai'], ...fields }),
    'private.txt': '',
    ...files,
  });
  me.env.PATH = [join(me.home, '.local/bin'), ...(tool ? [toolBin(tool)] : []), lab.env.PATH].join(':');
  return me;
}

const versionFound = async (me) =>
  JSON.parse(assertRan(await me.sbx(['preset', 'list', '--json']))).find(({ name }) => name === 'tiny')
    .version;
const PYTHON = { install: [{ pypi: 'tiny-agent' }] };

for (const [tool, files] of Object.entries({
  uv: { '.config/uv/uv.toml': `index-url = "${INDEX}"\n` },
  // pipx takes several times as long.
  ...(process.env.SBX_TEST_ALL && { pipx: { '.config/pip/pip.conf': `[global]\nindex-url = ${INDEX}\n` } }),
})) {
  test(
    `sbx install builds a Python tool with ${tool} in a sandbox, from the user's index`,
    needs(tool),
    async () => {
      if (tool === 'pipx') servePip();
      const me = userWith(PYTHON, { tool, files });
      const { stderr } = await me.sbx(['run', 'tiny']);
      assert.match(stderr, / install tiny, or: uv tool install tiny-agent==1\.0, or: pipx install/);
      assertRan(await me.sbx(['install', 'tiny']));
      assert.equal(await versionFound(me), '1.0');
      assert.equal(assertRan(await me.sbx(['run', 'tiny'])), '1.0 built inside\n');
    },
  );
}

test(
  'a Python tool that the user installed runs, and a much newer one suggests the test once',
  needs('uv'),
  async () => {
    const me = userWith(PYTHON, { tool: 'uv' });
    await me.host(`uv tool install --index-url ${INDEX} tiny-agent==3.0`);
    const [first, second] = [await me.sbx(['run', 'tiny']), await me.sbx(['run', 'tiny'])];
    assert.equal(assertRan(first), '3.0 built outside\n');
    assert.match(first.stderr, /Tiny 3\.0 is untested.* preset test tiny/);
    assert.doesNotMatch(second.stderr, /untested/);
  },
);

test(
  'an upgrade replaces the install, unless its build leaves a link that leads out',
  needs('uv'),
  async () => {
    const me = userWith(PYTHON, { tool: 'uv' });
    me.env.UV_DEFAULT_INDEX = INDEX;
    const install = (version) => me.sbx(['install', 'tiny', '--agent-version', version]);
    assertRan(await install('1.0'));
    assert.match((await install('3.0')).stderr, /this version is untested/);
    assert.match((await install('6.6')).stderr, /made the link .share., which leaves its install/);
    assert.equal(await versionFound(me), '3.0');
    assert.equal(readdirSync(join(me.home, AGENTS)).length, 2);
  },
);

test('a single program is installed only if it has the digest', async () => {
  const withDigest = (digest) =>
    userWith({
      install: [
        {
          url: 'https://index.example.com/{version}/tiny.tar.gz',
          file: 'release/tiny',
          sha256: { [process.arch]: digest },
        },
      ],
    });
  const me = withDigest(createHash('sha256').update(release).digest('hex'));
  assertRan(await me.sbx(['install', 'tiny']));
  assert.equal(await versionFound(me), '1.0');
  assert.equal(assertRan(await me.sbx(['run', 'tiny', '--', 'hello'])), 'hello\n');
  assert.match(
    (await me.sbx(['install', 'tiny', '--agent-version', '2.0'])).stderr,
    /no digest for Tiny 2\.0/,
  );

  const misled = withDigest('0'.repeat(64));
  assert.match(
    (await misled.sbx(['install', 'tiny'])).stderr,
    /the preset expects 0{64}\. Nothing was installed/,
  );
  assert.deepEqual(readdirSync(join(misled.home, AGENTS)), []);
});

/** A global npm install of the package `tiny` in the user's ~/.local. */
function installScript(me, version, script) {
  const root = write(join(me.home, '.local/lib/node_modules/tiny'), {
    'package.json': JSON.stringify({ name: 'tiny', version }),
    'cli.js': script,
  });
  mkdirSync(join(me.home, '.local/bin'), { recursive: true });
  if (!existsSync(join(me.home, '.local/bin/tiny'))) {
    symlinkSync(join(root, 'cli.js'), join(me.home, '.local/bin/tiny'));
  }
}

test('a script for Bun is started with Bun, and an image is refused', needs('bun'), async () => {
  const me = userWith({ install: [{ npm: 'tiny', bun: '1' }] });
  installScript(me, '1.0', '#!/usr/bin/env bun\nconsole.log(typeof Bun);\n');
  assert.match(
    (await me.sbx(['run', 'tiny'])).stderr,
    /Tiny needs Bun, and none was found\. To install it: \S+ install tiny/,
  );
  me.env.PATH += `:${toolBin('bun')}`;
  assert.equal(assertRan(await me.sbx(['run', 'tiny'])), 'object\n');
  assert.match(
    (await me.sbx(['export', 'compose', 'tiny', '--out', 'exported'])).stderr,
    /needs Bun, which sbx does not put in an image/,
  );
});

test('an unpacked program is shared read-only, and an upgrade reaches a used project', async () => {
  const me = userWith({
    install: [{ npm: 'tiny' }],
    unpack: { arguments: [], variable: 'TINY_HOME', program: 'program' },
  });
  for (const version of ['1.0', '1.1']) {
    const program = `#!/bin/sh\necho ${version} "$TINY_HOME"; touch "$0" 2>/dev/null || echo read-only\n`;
    const unpack = `require('fs').writeFileSync(process.env.TINY_HOME + '/program', ${JSON.stringify(program)}, { mode: 0o755 })`;
    const failIfShown = `require('assert').ok(!require('fs').existsSync(${JSON.stringify(me.project)}))`;
    installScript(me, version, `#!/usr/bin/env node\n${failIfShown};\n${unpack}\n`);
    assert.equal(assertRan(await me.sbx(['run', 'tiny'])), `${version} \nread-only\n`);
  }
});
