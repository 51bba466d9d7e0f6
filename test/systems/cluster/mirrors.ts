// What the exported Dockerfile downloads, served from the bed's mock hosts.
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { baseImage, baseRoot } from '../../support/container-bed.js';
import { assertRan, checkout, read, write } from '../../support/machine.js';
import { toolPrefix } from '../../support/tools.js';

const DEBIAN_PACKAGES = ['bubblewrap', 'iproute2'];

/** A company's base image: Debian with Node, which trusts the bed's authority and uses its mirrors. */
export async function buildCompanyBase(bed, tag) {
  await Promise.all([serveDebian(bed), serveNpm(bed)]);
  const context = write(join(bed.root, 'company-base'), {
    'company.crt': read(bed.caFile),
    Dockerfile: [
      `FROM ${baseImage}`,
      'COPY company.crt /usr/local/share/ca-certificates/',
      "RUN update-ca-certificates && echo 'deb [trusted=yes] http://debian.test ./' >/etc/apt/sources.list",
      'ENV NODE_EXTRA_CA_CERTS=/usr/local/share/ca-certificates/company.crt',
    ].join('\n'),
  });
  assertRan(await bed.run(['docker', 'build', '--quiet', '--tag', tag, context], { timeout: 240_000 }));
}

function serveDebian(bed) {
  const archive = toolPrefix(`debs-${DEBIAN_PACKAGES.join('-')}`);
  if (!existsSync(archive)) downloadArchive(archive);
  const answer = ({ url }, response) => {
    const file = join(archive, basename(decodeURIComponent(url)));
    if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  };
  return bed.serve('debian.test', answer, { port: 80 });
}

/** The packages, and those of their dependencies that the base lacks, as a flat repository. */
function downloadArchive(archive) {
  const draft = mkdtempSync(`${archive}.`);
  mkdirSync(join(draft, 'partial'));
  const options = [
    `Dir::State::Status=${baseRoot}/var/lib/dpkg/status`,
    `Dir::Cache=${draft}`,
    `Dir::Cache::Archives=${draft}`,
    'APT::Sandbox::User=root',
    'Debug::NoLocking=1',
  ].flatMap((option) => ['-o', option]);
  const download = ['install', '-qq', '--download-only', '--no-install-recommends'];
  execFileSync('apt-get', [...options, ...download, ...DEBIAN_PACKAGES]);
  const entries = readdirSync(draft)
    .filter((name) => name.endsWith('.deb'))
    .map((name) => {
      const content = readFileSync(join(draft, name));
      const control = execFileSync('dpkg-deb', ['--field', join(draft, name)]);
      const digest = createHash('sha256').update(content).digest('hex');
      return `${control}Filename: ./${name}\nSize: ${content.length}\nSHA256: ${digest}\n`;
    });
  renameSync(write(draft, { Packages: entries.join('\n') }), archive);
}

/** This checkout's packages as npm packs them, and the pinned Claude Code. */
function serveNpm(bed) {
  const folder = join(bed.root, 'npm');
  mkdirSync(folder);
  const pack = ['pack', '--workspaces', '--ignore-scripts', '--json', '--pack-destination', folder];
  const packed = JSON.parse(execFileSync('npm', pack, { cwd: checkout, encoding: 'utf8', stdio: 'pipe' }));
  const claude = join(toolPrefix('claude'), 'lib/node_modules/@anthropic-ai/claude-code');
  const platform = join(claude, `node_modules/@anthropic-ai/claude-code-linux-${process.arch}`);
  const packages = [
    ...packed.map(({ name, filename }) => ({
      manifest: JSON.parse(read(checkout, 'node_modules', name, 'package.json')),
      send: (response) => response.end(readFileSync(join(folder, filename))),
    })),
    ...[claude, platform].map((installed) => ({
      manifest: JSON.parse(read(installed, 'package.json')),
      send(response) {
        const tar = ['-cC', installed, '--exclude=./node_modules', '--transform=s,^.,package,', '.'];
        spawn('tar', tar).stdout.pipe(response);
      },
    })),
  ];
  return bed.serve('registry.test', ({ url }, response) => {
    const [name, tarball] = decodeURIComponent(url).slice(1).split('/-/');
    const found = packages.find(({ manifest }) => manifest.name === name);
    if (!found) return response.writeHead(404).end();
    if (tarball) return found.send(response);
    const { manifest } = found;
    const dist = { tarball: `https://registry.test/${name}/-/package.tgz` };
    response.end(JSON.stringify({ name, versions: { [manifest.version]: { ...manifest, dist } } }));
  });
}
