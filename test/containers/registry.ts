import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { read, write } from '../support/machine.js';
import { toolBin, toolPrefix } from '../support/tools.js';

export const REGISTRY_TOKEN = 'token-of-the-mock-registry';

const tar = (...args) => execFileSync('tar', ['-c', ...args], { maxBuffer: 2 ** 30 });

/**
 * Serves Crush's npm wrapper from a private registry, and the pinned program as the release that the wrapper
 * downloads. Returns the variables that point npm there.
 */
export async function serveCrush(bed) {
  const folder = join(bed.root, 'registry/package');
  cpSync(join(toolPrefix('crush-npm'), 'lib/node_modules/@charmland/crush'), folder, { recursive: true });
  const manifest = { ...JSON.parse(read(folder, 'package.json')), bundleDependencies: true };
  const archive = manifest.archives[`linux-${process.arch}`];
  const release = tar('-C', toolBin('crush'), `--transform=s,^,${archive.wrappedIn}/,`, 'crush');
  archive.checksum.digest = createHash('sha256').update(release).digest('hex');
  write(folder, { 'package.json': JSON.stringify(manifest) });
  await bed.serve('github.com', (_, response) => response.end(release));

  const dist = { tarball: 'https://registry.test/package.tgz' };
  const listing = { name: manifest.name, versions: { [manifest.version]: { ...manifest, dist } } };
  await bed.serve('registry.test', ({ headers, url }, response) => {
    if (headers.authorization !== `Bearer ${REGISTRY_TOKEN}`) return response.writeHead(401).end();
    response.end(url.endsWith('.tgz') ? tar('-C', join(folder, '..'), 'package') : JSON.stringify(listing));
  });
  write(bed.root, {
    npmrc: `registry=https://registry.test/\n//registry.test/:_authToken=${REGISTRY_TOKEN}\n`,
  });
  return { npm_config_userconfig: join(bed.root, 'npmrc') };
}
