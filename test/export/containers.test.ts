import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { finalReply, serveProvider } from '@sbx/testkit';
import { parse } from 'yaml';
import { baseImage, baseRoot, createContainerBed, needsBed } from '../support/container-bed.js';
import { assertRan, checkout, GIT_INIT, read, write } from '../support/machine.js';
import { needs, toolBin } from '../support/tools.js';
import { assertConfined, HOST_PORT } from './confined.js';

const limit = { timeout: 120_000 };
const KEY = 'sk-or-v1-made-up-for-this-test';

describe('exports on a real engine', { ...needsBed(), ...needs('compose', 'devcontainer', 'crush') }, () => {
  let bed;
  let env;
  after(() => bed?.close());
  before(async () => {
    bed = await createContainerBed({ engines: ['docker'] });
    env = { PATH: [bed.env.PATH, ...['compose', 'devcontainer', 'node'].map(toolBin)].join(':') };
    for (const host of ['allowed.test', 'refused.test']) await bed.serve(host);
    await bed.listen('0.0.0.0', HOST_PORT, (socket) =>
      socket.on('error', () => {}).once('data', () => socket.end('HTTP/1.0 200 OK\r\n\r\nthe host')),
    );
  }, limit);

  /** A repository with secrets and host-run files, and a way to run commands in it. */
  async function openProject(name) {
    const cwd = write(join(bed.home, name), { 'ca.crt': read(bed.caFile), '.vscode/tasks.json': '{}' });
    bed.give(bed.home);
    const run = (argv, more = {}) => bed.run(argv, { cwd, env: { ...env, ...more }, ...limit });
    const secrets = {
      '.env': 'hush',
      'secrets/a': 'hush',
      'secrets/open': 'open',
      'a $HOME: b/.env': 'hush',
    };
    assertRan(await run(['sh', '-ec', GIT_INIT]));
    bed.give(write(cwd, secrets));
    return { bed, cwd, run };
  }

  const FLAGS = ['--allow', 'allowed.test', '--reveal', 'secrets/open'];

  test('a Compose project confines its agent, and takes up new rules', limit, async (t) => {
    const project = await openProject('my $app');
    const { run } = project;
    bed.give(write(join(bed.home, 'library'), { file: 'shared' }));
    const value = 'a $HOME ${X:?} "b" #c';
    const more = ['--env', `TEXT=${value}`, '--ro', '../library', '--memory', '512M', '--pids', '200'];
    const flags = ['--out', 'tools/box', '--image', baseImage, ...FLAGS, ...more];
    const compose = (...args) => run(['docker-compose', '-f', 'tools/box/compose.yaml', ...args]);
    const inside = (script) => compose('exec', '-T', 'agent', 'sh', '-c', script);
    assertRan(await run(['sbx', 'export', 'compose', ...flags]));
    t.after(() => compose('kill'));
    assertRan(await compose('up', '--detach'));

    await assertConfined(project, inside, { network: 'sbx-my-app_inside', folder: 'tools/box' });
    const granted = await inside(
      'printenv TEXT; cat ../library/file; touch ../library/file || echo " read-only"',
    );
    assert.equal(assertRan(granted), `${value}\nshared read-only\n`);
    const limits = ['docker', 'inspect', '-f', '{{.HostConfig.Memory}} {{.HostConfig.PidsLimit}}'];
    assert.equal(assertRan(await run([...limits, 'sbx-my-app-agent-1'])), `${512 * 2 ** 20} 200\n`);
    assert.match(assertRan(await compose('logs', 'proxy')), /TCP_DENIED\/403 CONNECT refused\.test:443/);

    assertRan(await run(['sbx', 'export', 'compose', ...flags, '--allow', 'refused.test', '--force']));
    assertRan(await compose('up', '--detach', '--timeout', '0'));
    assert.equal(
      assertRan(await inside('curl -sS --cacert ca.crt https://refused.test')),
      'hello from refused.test',
    );
  });

  test("no query gets out when the host's resolver is on loopback", limit, async (t) => {
    const { run } = await openProject('dns');
    const queries = [];
    await bed.listenUdp('127.0.0.53', 53, (query) => void queries.push(String(query)));
    const resolvConf = read(bed.root, 'etc/resolv.conf');
    t.after(() => write(bed.root, { 'etc/resolv.conf': resolvConf }));
    write(bed.root, { 'etc/resolv.conf': 'nameserver 127.0.0.53\n' });
    assertRan(await run(['sbx', 'export', 'compose', '--out', 'box', '--image', baseImage]));
    const lookUp = (service, name) =>
      run([
        ...'docker-compose -f box/compose.yaml run --rm --no-deps -T --entrypoint timeout'.split(' '),
        service,
        '1',
        'getent',
        'hosts',
        name,
      ]);

    const { status, stderr } = await lookUp('agent', 'from-agent.test');
    assert.ok([2, 124].includes(status), stderr);
    await lookUp('proxy', 'from-proxy.test');
    assert.match(queries.join(), /from-proxy/);
    assert.doesNotMatch(queries.join(), /from-agent/);
  });

  test('a real agent does a task from a base that already has it', limit, async (t) => {
    const { cwd, run } = await openProject('task');
    const context = write(join(bed.home, 'base'), {
      Dockerfile: `FROM ${baseImage}\nCOPY crush /usr/bin/\n`,
    });
    copyFileSync(join(toolBin('crush'), 'crush'), join(context, 'crush'));
    assertRan(await run(['docker', 'build', '-q', '-t', 'with-crush', context]));
    const command = 'echo "metrics off: $CRUSH_DISABLE_METRICS" >done';
    await serveProvider(bed, { hosts: ['openrouter.ai'], command });
    const flags = ['--yolo', '--out', 'box', '--image', 'with-crush', '--env', `SSL_CERT_FILE=${cwd}/ca.crt`];
    assertRan(await run(['sbx', 'export', 'compose', 'crush', ...flags]));
    const compose = (...args) =>
      run(['docker-compose', '-f', 'box/compose.yaml', ...args], { OPENROUTER_API_KEY: KEY });
    t.after(() => compose('kill'));

    const output = assertRan(await compose('run', '--rm', '-T', 'agent', 'agent', 'run', '--quiet', 'do it'));
    assert.ok(output.includes(finalReply), output);
    assert.equal(read(cwd, 'done'), 'metrics off: 1\n');
    assert.equal(
      bed.requests.findLast(({ host }) => host === 'openrouter.ai').headers.authorization,
      `Bearer ${KEY}`,
    );
    assert.ok(!existsSync(join(cwd, '.crush')), "the preset's arguments keep its data out of the project");
  });

  /** A mock registry with the preset's package, whose native program prints its arguments. */
  async function serveRegistry(preset) {
    const { install, testedWith: version } = parse(read(checkout, 'presets', preset, 'preset.yaml'));
    const [{ npm: name, binary }] = install;
    const folder = write(join(bed.root, 'registry'), {
      'package/package.json': JSON.stringify({ name, version }),
      [join('package', binary[0])]: readFileSync(join(baseRoot, 'bin/echo')),
    });
    const tarball = execFileSync('tar', ['-czC', folder, 'package']);
    const versions = { [version]: { name, version, dist: { tarball: 'http://registry.test/package.tgz' } } };
    const answer = ({ url }, response) =>
      response.end(url.endsWith('.tgz') ? tarball : JSON.stringify({ name, versions }));
    await bed.serve('registry.test', answer, { port: 80 });
    return { NPM_CONFIG_REGISTRY: 'http://registry.test' };
  }

  test('a Dev Container installs its agent and confines it', limit, async () => {
    const project = await openProject('editor');
    const registry = await serveRegistry('claude-code');
    const devcontainer = (command, ...args) =>
      project.run(['devcontainer', command, '--workspace-folder', '.', ...args], registry);
    assertRan(await project.run(['sbx', 'export', 'devcontainer', 'claude', '--yolo', ...FLAGS]));
    assertRan(await devcontainer('up'));

    const inside = (script) => devcontainer('exec', 'sh', '-c', script);
    await assertConfined(project, inside, {
      network: 'sbx-editor-claude-code-editor_inside',
      folder: '.devcontainer',
    });
    const started = assertRan(await inside('agent -p task; agent auth; cat ~/.claude.json'));
    assert.match(
      started,
      /^--settings {.*} --dangerously-skip-permissions -p task\nauth\n[^]*"\/workspaces\/editor"/,
    );
  });

  test("the devcontainer command reads Copilot's extensions and proxy settings", limit, async () => {
    const { run } = await openProject('copilot');
    assertRan(await run(['sbx', 'export', 'devcontainer', 'copilot', '--publish', '5173']));
    const output = assertRan(await run(['devcontainer', 'read-configuration', '--workspace-folder', '.']));
    const { customizations, remoteEnv, forwardPorts } = JSON.parse(output).configuration;

    assert.deepEqual(customizations.vscode.extensions, ['github.copilot', 'github.copilot-chat']);
    assert.equal(customizations.vscode.settings['http.proxy'], 'http://proxy:3128');
    assert.equal(remoteEnv.HTTPS_PROXY, 'http://proxy:3128');
    assert.equal(remoteEnv.SSH_AUTH_SOCK, '');
    assert.deepEqual(forwardPorts, [5173]);
  });
});
