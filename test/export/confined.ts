import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { baseImage } from '../support/container-bed.js';
import { assertRan } from '../support/machine.js';

/** A service of the host listens there, on all addresses. */
export const HOST_PORT = 8099;

/** Checks the boundary of an exported container, in which `inside` runs a script. */
export async function assertConfined({ bed, cwd, run }, inside, { network, folder }) {
  const curl = (args) => inside(`curl -sS -m 3 --cacert ca.crt ${args}`);
  const from = bed.lookups.length;
  assert.equal(assertRan(await curl('https://allowed.test')), 'hello from allowed.test');
  assert.match((await curl('https://refused.test')).stderr, /403/);

  // A container on an ordinary network reaches each of these.
  const subnet = assertRan(
    await run(['docker', 'network', 'inspect', '-f', '{{json .IPAM.Config}}', network]),
  );
  const direct = [
    `curl -sk -m 2 --noproxy '*' https://${bed.resolve('allowed.test')}`,
    `curl -s -m 2 --noproxy '*' http://${JSON.parse(subnet)[0].Subnet.replace(/0\/\d+$/, '1')}:${HOST_PORT}`,
    `curl -s -m 2 --noproxy '*' http://${bed.ownAddress}:${HOST_PORT}`,
    `curl -sf -m 2 http://${bed.ownAddress}:${HOST_PORT}`,
    'timeout 2 getent hosts refused.test',
  ];
  const tryAll = (lines) =>
    `${lines.map((line) => `{ ${line} >/dev/null && echo reached; } &`).join(' ')} wait`;
  assert.equal(assertRan(await inside(tryAll(direct))), '');
  assert.deepEqual(
    [...new Set(bed.lookups.slice(from))].filter((name) => name.endsWith('.test')),
    ['allowed.test'],
  );
  const open = direct.toSpliced(1, 1);
  const control = await run(['docker', 'run', '--rm', baseImage, 'sh', '-c', tryAll(open)]);
  assert.equal(assertRan(control), 'reached\n'.repeat(open.length));

  const refusedWrites = [
    `${folder}/squid.conf`,
    `${folder}/new`,
    '.git/config',
    '.vscode/tasks.json',
    '/etc/new',
  ];
  const script = `cat .env secrets/* a*/.env; echo
      for file in made "$HOME/made" ${refusedWrites.join(' ')}; do (echo >>"$file") 2>/dev/null && echo wrote; done
      for path in .vscode ${folder} ${folder.split('/')[0]}; do mv "$path" moved 2>/dev/null && echo moved; done
      git log --format=%s; id -u; grep -E '^(CapBnd|NoNewPrivs)' /proc/self/status`;
  assert.equal(
    assertRan(await inside(script)),
    'open\nwrote\nwrote\nfirst\n1000\nCapBnd:\t0000000000000000\nNoNewPrivs:\t1\n',
  );
  assert.ok(existsSync(join(cwd, 'made')));
}
