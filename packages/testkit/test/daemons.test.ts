import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { needs } from '../../../test/support/tools.js';
import { createLab } from '../src/index.js';

const lab = await createLab();
after(() => lab.close());

// Daemons run as the ordinary user: as root they would switch to a uid that the lab does not have.

test('Squid tunnels to a mock host', needs('squid'), async () => {
  const config = join(lab.root, 'squid.conf');
  const lines = [
    'http_port 127.0.0.1:3128',
    'http_access allow all',
    'pid_filename none',
    'pinger_enable off',
    `access_log stdio:${lab.root}/access.log`,
    `cache_log ${lab.root}/cache.log`,
  ];
  writeFileSync(config, lines.join('\n'));
  await lab.serve('web.test');
  lab.spawn(['squid', '-N', '-f', config]);
  await lab.waitForPort('127.0.0.1', 3128);

  const { stdout } = await lab.run(['curl', '-s', '--proxy', '127.0.0.1:3128', 'https://web.test']);
  assert.equal(stdout, 'hello from web.test');
});

test('sshd serves port 22 of a mock host', needs('sshd', 'ssh'), async () => {
  const key = join(lab.root, 'ssh-key');
  const address = lab.resolve('ssh.test');
  await lab.run(['ssh-keygen', '-t', 'ed25519', '-N', '', '-f', key]);
  const settings = [
    `ListenAddress=${address}`,
    `AuthorizedKeysFile=${key}.pub`,
    'StrictModes=no',
    'PidFile=none',
  ];
  lab.spawn([
    '/usr/sbin/sshd',
    '-D',
    '-f',
    '/dev/null',
    '-h',
    key,
    ...settings.map((setting) => `-o${setting}`),
  ]);
  await lab.waitForPort(address, 22);

  const ssh = ['ssh', '-F', '/dev/null', '-i', key, '-oStrictHostKeyChecking=no'];
  assert.equal((await lab.run([...ssh, 'ssh.test', 'id -un'])).stdout, 'tester\n');
});
