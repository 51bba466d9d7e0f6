import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, GIT_INIT, openMachine, write } from '../support/machine.ts';
import { needs } from '../support/tools.ts';

const { lab, user } = await openMachine();
const REGISTRY = 'https://packages.example.com';
const downloads = {};
await lab.serve(new URL(REGISTRY).host, ({ url }, response) =>
  response.writeHead(downloads[url] ? 200 : 404).end(downloads[url]),
);

function publish(dependenciesByVersion) {
  const versions = {};
  for (const [version, dependencies] of Object.entries(dependenciesByVersion)) {
    const manifest = { name: 'tiny', version, dependencies, bin: { tiny: 'tiny' } };
    write(join(lab.root, 'package'), { 'package.json': JSON.stringify(manifest), tiny: '#!/bin/sh\n' });
    downloads[`/${version}.tgz`] = execFileSync('tar', ['-czf', '-', '-C', lab.root, 'package']);
    versions[version] = { ...manifest, dist: { tarball: `${REGISTRY}/${version}.tgz` } };
  }
  downloads['/tiny'] = JSON.stringify({ name: 'tiny', versions, 'dist-tags': {} });
}

test('sbx install builds no git repository, as a version or as a dependency', needs('git'), async () => {
  const me = user({}, { NODE_EXTRA_CA_CERTS: lab.caFile });
  const built = join(me.home, 'built');
  const part = { name: 'part', version: '1.0.0', scripts: { prepare: `touch ${built}` } };
  write(me.project, { 'package.json': JSON.stringify(part) });
  await me.host(GIT_INIT);
  const repository = `git+file://${me.project}`;
  publish({ '1.0.0': {}, '2.0.0': { part: repository } });
  const install = (testedWith) => {
    const preset = { schemaVersion: 1, name: 'tiny', title: 'Tiny', command: 'tiny', providers: ['openai'] };
    write(me.home, {
      '.npmrc': `registry=${REGISTRY}/\nupdate-notifier=false\n`,
      '.config/sbx/presets/tiny.json': JSON.stringify({ ...preset, testedWith, install: [{ npm: 'tiny' }] }),
    });
    return me.sbx(['install', 'tiny']);
  };
  assertRan(await install('1.0.0'));
  assert.match((await install(repository)).stderr, /git\+file.*is not a version/);
  assert.match((await install('2.0.0')).stderr, /depends on a git repository/);
  assert.equal(existsSync(built), false);
});
