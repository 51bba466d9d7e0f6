import { dirname, join } from 'node:path';
import { listFolder, lstat } from '../../host/files.js';
import { expandPath, realPath } from '../../host/paths.js';
import { findPrograms, isProgram, passesThrough, searchPath } from '../../host/programs.js';
import { writableHere } from '../../host/project-root.js';
import { peekJson, peekText } from '../../host/read-file.js';
import { isShim } from '../../host/shims.js';
import type { Host } from '../../model/host.js';
import { ancestors } from '../../model/paths.js';
import type { NpmInstall, Preset } from '../../preset/schema.js';
import { FixableError, SbxError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';
import { findBun, isBunScript } from './bun.js';
import { downloadOf, listOwnInstallers } from './install-methods.js';
import { findNode } from './node.js';
import { isNativeProgram, nativeBinary, packageAround, packageTree, type NpmPackage } from './npm-layout.js';
import { pythonPackageOf } from './python-layout.js';

/** An installed agent. Finding one never runs it. */
export interface Agent {
  /** Where the command was found. */
  foundAt: string;
  command: string[];
  version?: string;
  /** Programs that need their own install and interpreter shown. */
  programs: string[];
  /** Files and folders to show as they are. */
  paths: string[];
  /** Variables of the host that the install needs. */
  passEnv: string[];
}

/** Where `sbx install` puts an agent. */
export const agentFolder = (preset: Preset, host: Host): string =>
  join(host.folders.data, 'agents', preset.name);

/** In that folder, the version of a program whose files do not tell it. */
export const INSTALL_RECORD = 'sbx-install.json';

const npmInstallOf = (preset: Preset): NpmInstall | undefined =>
  preset.install?.find((method) => 'npm' in method);

/** The first usable install: on PATH, in sbx's own folder, or where an installer puts it. Never in the project, and never a shim. */
export function locateAgent(preset: Preset, host: Host, alsoWritable: string[] = [], first?: string): Agent {
  const writable = [...writableHere(host), ...alsoWritable];
  const folders = [...searchPath(host.environment), join(agentFolder(preset, host), 'bin')];
  const installed = (preset.install ?? []).flatMap((method) =>
    'path' in method ? [expandPath(method.path, '/', host.home)] : [],
  );
  const isUsable = (path: string): boolean => isProgram(path) && !passesThrough(path, writable);
  const candidates = [
    ...(first && isUsable(first) ? [first] : []),
    ...findPrograms(preset.command, folders, writable),
    ...installed.filter(isUsable),
  ].filter((path) => !isShim(path));
  let firstProblem: SbxError | undefined;
  for (const candidate of candidates) {
    const found = inspect(candidate, preset, host, writable);
    if (!(found instanceof SbxError)) return found;
    firstProblem ??= found;
  }
  const isInProject = findPrograms(preset.command, folders, []).some((path) => !isShim(path));
  const problem = isInProject
    ? 'is only installed in the project, where a sandbox can change it'
    : 'is not installed';
  throw firstProblem ?? missing(`${preset.title} ${problem}.`, preset, host);
}

function missing(problem: string, preset: Preset, host: Host): SbxError {
  const ways = [
    ...(downloadOf(preset) ? [`${host.sbx} install ${preset.name}`] : []),
    ...listOwnInstallers(preset),
  ];
  const advice = ways.length > 0 ? `To install it: ${ways.join(', or: ')}` : `Put ${preset.command} on PATH.`;
  return new FixableError('agent-missing', printable(`${problem} ${advice}`), printable(problem));
}

function inspect(foundAt: string, preset: Preset, host: Host, writable: string[]): Agent | SbxError {
  const real = realPath(foundAt);
  const method = npmInstallOf(preset);
  const found = method && packageAround(real, method.npm);
  if (!method || !found) return standalone(foundAt, preset, host);
  const agent = { foundAt, version: found.version, programs: [], passEnv: [] };
  if (method.binary) {
    return (
      fromBinary(agent, method, found) ??
      missing(
        `${foundAt} lacks its program: npm skipped the install script or an optional package.`,
        preset,
        host,
      )
    );
  }
  if (isNativeProgram(real)) return { ...agent, command: [real], paths: [found.root] };
  if (isBunScript(real)) {
    const bun = findBun(dirname(foundAt), host, writable);
    if (bun) return { ...agent, command: [bun, real], paths: [bun, packageTree(found.root)] };
    const problem = `${preset.title} needs Bun, and none was found.`;
    return method.bun
      ? missing(problem, preset, host)
      : new SbxError('agent-unusable', `${problem} Put bun on PATH.`);
  }
  const node = findNode(method.node ?? '0', dirname(foundAt), host, writable);
  if (node) return { ...agent, command: [node, real], programs: [node], paths: [packageTree(found.root)] };
  const advice = 'Install one, for example with nvm; it need not be your default.';
  return new SbxError(
    'agent-unusable',
    `${preset.title} needs Node ${method.node} or later, and none was found. ${advice}`,
  );
}

function fromBinary(
  agent: Omit<Agent, 'command' | 'paths'>,
  method: NpmInstall,
  { root }: NpmPackage,
): Agent | undefined {
  const binary = nativeBinary(method, root);
  if (!binary) return undefined;
  const around = method.wholePackage
    ? ancestors(binary).find((folder) => lstat(join(folder, 'package.json')))
    : undefined;
  return { ...agent, command: [binary], paths: [around ?? binary] };
}

/** A native installer's file, a package manager's, a launcher script or a version manager's shim. */
function standalone(foundAt: string, preset: Preset, host: Host): Agent {
  const real = realPath(foundAt);
  const script = isNativeProgram(real) ? '' : (peekText(real) ?? '');
  const mentioned = (script.replace(/\$\{?HOME\}?/g, host.home).match(/\/[\w.@/-]+/g) ?? []).slice(0, 200);
  const methods = (preset.install ?? []).filter((method) => 'marker' in method);
  const passEnv = methods.flatMap(({ variable }) =>
    variable && host.environment[variable] ? [variable] : [],
  );
  const near = [...passEnv.map((name) => host.environment[name] ?? ''), real, ...mentioned];
  const folders = near.flatMap((path) => [path, ...ancestors(path).slice(0, 6)]);
  const paths = methods.flatMap(({ marker }) => folders.find((folder) => lstat(join(folder, marker))) ?? []);
  const pypi = preset.install?.find((method) => 'pypi' in method)?.pypi;
  const interpreters = mentioned.filter((path) => path.endsWith('/bin/node'));
  return {
    foundAt,
    command: [foundAt],
    version: pythonPackageOf(real, pypi)?.version ?? versionNear(real, preset.command),
    programs: [foundAt, ...interpreters],
    paths,
    passEnv,
  };
}

function versionNear(program: string, command: string): string | undefined {
  const conda = listFolder(join(program, '../../conda-meta')).find((name) => name.startsWith(`${command}-`));
  const named =
    conda ??
    new RegExp(`(?:versions|releases|${command}[\\w-]*)[/-]v?\\d+\\.\\d+\\.\\d+(?=/bin/|$)`).exec(
      program,
    )?.[0];
  return (
    /\d+\.\d+\.\d+/.exec(named ?? '')?.[0] ??
    peekJson<{ version?: string }>(join(program, '../package.json'))?.version ??
    peekJson<{ agentVersion?: string }>(join(program, '../..', INSTALL_RECORD))?.agentVersion
  );
}
