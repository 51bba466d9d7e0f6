import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { runCommand, spawnCommand } from '#testkit/lab/commands.js';
import { labUser, systemFolders, writeSystemFiles } from '#testkit/lab/system-files.js';
import { openTerminal } from '#testkit/lab/terminal.js';
import { ownAddress, resolverAddress } from '#testkit/network/addresses.js';
import { createAuthority } from '#testkit/network/certificates.js';
import { Resolver } from '#testkit/network/resolver.js';
import { Sockets } from '#testkit/network/sockets.js';
import { WebHosts } from '#testkit/network/web-hosts.js';
import { enginesFolder, startEngine, writeEngineSettings } from './bed-engines.js';
import { createBedNamespaces } from './bed-namespaces.js';
import { checkout, write } from './machine.js';
import { toolBin } from './tools.js';

export { baseImage, baseRoot } from './bed-engines.js';

/** Options for node:test that skip a test when the bed cannot be made. CI may not skip. */
export function needsBed(): { skip?: string } {
  const isInstalled = existsSync(join(enginesFolder, '.installed'));
  if (process.getuid?.() === 0 && isInstalled) return {};
  const skip = 'the container bed needs root and scripts/install-test-engines';
  if (process.env.CI === 'true') throw new Error(skip);
  return { skip };
}

/**
 * A `Lab` with its own dockerd and rootless Podman. It differs from the plain lab in these ways:
 * - Its user really is uid 1000, so what the test process writes needs `give`. `sbx` on PATH is a copy of the build.
 * - Mock hosts are in a second network, with no route out. Loopback, 0.0.0.0 and `ownAddress` are the engines' host.
 * - It has its own process ids, so signal a command from inside, with `run(['kill', ...])`.
 */
export async function createContainerBed({ engines = ['docker', 'podman'] } = {}) {
  const root = mkdtempSync('/var/tmp/sbx-bed-');
  chmodSync(root, 0o755);
  const [home, project, temporary] = ['home', 'project', 'tmp'].map((name) => join(root, name));
  const give = (...paths) => void execFileSync('chown', ['-Rh', `${labUser.id}:${labUser.id}`, ...paths]);
  for (const folder of [home, project, temporary]) mkdirSync(folder);
  writeSystemFiles(join(root, 'etc'), home);
  const authority = await createAuthority(join(root, 'tls'));
  give(home, project, temporary, join(root, 'tls'));
  const sbxBin = copyProduct(root);

  const engineVariables = writeEngineSettings(root);
  const namespaces = await createBedNamespaces(root, join(enginesFolder, 'files'));
  const [sockets, resolver] = [new Sockets(namespaces), new Resolver()];
  const web = new WebHosts(sockets, authority);
  const env = {
    HOME: home,
    PATH: [join(root, 'bin'), ...systemFolders].join(':'),
    LANG: 'C.UTF-8',
    TERM: 'xterm-256color',
    USER: labUser.name,
    TMPDIR: temporary,
    NODE_EXTRA_CA_CERTS: authority.caFile,
    SSL_CERT_FILE: authority.caFile,
    ...engineVariables,
  };
  const context = { namespaces, env, project };
  let terminals = 0;
  const bed = {
    ...{ root, home, project, env, ownAddress, sbxBin, give },
    /** Where each new user's home is made. */
    homes: root,
    ...{ caFile: authority.caFile, lookups: resolver.lookups, requests: web.requests },
    resolve: resolver.resolve.bind(resolver),
    serve: (host, ...rest) => web.serve(host, resolver.resolve(host), ...rest),
    listen: (host, ...rest) => sockets.listen(resolver.resolve(host), ...rest),
    listenUdp: (host, ...rest) => sockets.listenUdp(resolver.resolve(host), ...rest),
    connect: sockets.connect.bind(sockets),
    waitForPort: sockets.waitForPort.bind(sockets),
    run: runCommand.bind(undefined, context),
    spawn: spawnCommand.bind(undefined, context),
    terminal: (options) => openTerminal(context, join(temporary, `tmux-${++terminals}`), options),
    close() {
      sockets.close();
      return namespaces.close();
    },
  };
  try {
    await bed.listenUdp(resolverAddress, 53, (query) => resolver.answer(query));
    await Promise.all(engines.map((engine) => startEngine(bed, engine)));
  } catch (error) {
    await bed.close();
    throw error;
  }
  return bed;
}

/** The checkout, and the Node that runs the tests, may be in a folder that the bed's user cannot enter. */
function copyProduct(root) {
  const presets = readdirSync(join(checkout, 'presets')).map((name) => `presets/${name}/dist`);
  for (const path of ['packages/cli/bin', 'packages/cli/dist', 'packages/cli/package.json', ...presets]) {
    cpSync(join(checkout, path), join(root, 'product', path), { recursive: true });
  }
  const sbxBin = join(root, 'product/packages/cli/bin/sbx.cjs');
  const node = process.execPath.startsWith('/usr/') ? process.execPath : join(toolBin('node'), 'node');
  write(root, { 'bin/sbx': `#!/bin/sh\nexec '${node}' '${sbxBin}' "$@"\n` });
  execFileSync('chmod', ['-R', 'a+rX', join(root, 'product'), join(root, 'bin')]);
  return sbxBin;
}
