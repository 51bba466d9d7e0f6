import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { listFolder } from '../../host/files.js';
import { expandPath, realPath } from '../../host/paths.js';
import { findPrograms, searchPath, SYSTEM_PATH } from '../../host/programs.js';
import { peekText } from '../../host/read-file.js';
import type { Host } from '../../model/host.js';
import { attempt } from '../../text/errors.js';

/** Where version managers keep Node: a variable for the root, its default, and the way to the versions. */
const NODE_STORES: [variable: string, root: string, versions: string, bin: string][] = [
  ['NVM_DIR', '~/.nvm', 'versions/node', 'bin'],
  ['FNM_DIR', '~/.local/share/fnm', 'node-versions', 'installation/bin'],
  ['FNM_DIR', '~/.fnm', 'node-versions', 'installation/bin'],
  ['VOLTA_HOME', '~/.volta', 'tools/image/node', 'bin'],
  ['ASDF_DATA_DIR', '~/.asdf', 'installs/nodejs', 'bin'],
  ['MISE_DATA_DIR', '~/.local/share/mise', 'installs/node', 'bin'],
  ['NODENV_ROOT', '~/.nodenv', 'versions', 'bin'],
  ['N_PREFIX', '/usr/local', 'n/versions/node', 'bin'],
  ['MAMBA_ROOT_PREFIX', '~/micromamba', 'envs', 'bin'],
  ['CONDA_ROOT', '~/miniconda3', 'envs', 'bin'],
  ['CONDA_ROOT', '~/miniforge3', 'envs', 'bin'],
];

export function isAtLeast(version: string, minimum: string): boolean {
  const [have, need] = [version, minimum].map((text) => text.split('.').map(Number));
  const difference = [0, 1, 2]
    .map((part) => (have?.[part] ?? 0) - (need?.[part] ?? 0))
    .find((each) => each !== 0);
  return (difference ?? 0) >= 0;
}

/** The first Node that is new enough: beside the agent, on PATH, or under a version manager. */
export function findNode(
  minimum: string,
  beside: string,
  host: Host,
  writable: string[],
): string | undefined {
  const managed = NODE_STORES.flatMap(([variable, root, versions, bin]) => {
    const store = join(expandPath(host.environment[variable] ?? root, '/', host.home), versions);
    return listFolder(store).map((version) => join(store, version, bin));
  });
  const folders = [
    beside,
    ...searchPath(host.environment),
    dirname(process.execPath),
    ...managed.reverse(),
    ...SYSTEM_PATH,
  ];
  // A shim picks its version from the folder that it runs in, so its version here says nothing.
  const real = findPrograms('node', folders, writable)
    .map(realPath)
    .filter((path) => path.endsWith('/bin/node'));
  return [...new Set(real)].find((node) => isAtLeast(versionOf(node) ?? '0', minimum));
}

function versionOf(node: string): string | undefined {
  if (node === process.execPath) return process.versions.node;
  const header = peekText(join(node, '../../include/node/node_version.h')) ?? '';
  const parts = ['MAJOR', 'MINOR', 'PATCH'].map(
    (part) => new RegExp(`NODE_${part}_VERSION (\\d+)`).exec(header)?.[1],
  );
  if (parts.every(Boolean)) return parts.join('.');
  if (node.includes('/node_modules/.bin/')) return undefined;
  const ask = (): string =>
    execFileSync(node, ['--version'], { env: {}, cwd: '/', timeout: 5000, stdio: 'pipe' }).toString();
  return /^v(\d[\d.]+)/.exec(attempt(ask) ?? '')?.[1];
}
