import { basename, dirname, join, relative } from 'node:path';
import {
  expandPath,
  filesUnder,
  findPrograms,
  firstBytes,
  isProgram,
  passesThrough,
  peekJson,
  realPath,
  searchPath,
  writableHere,
} from '#core/internal/host.js';
import { ancestors, isWithin, type Host } from '#core/internal/model.js';
import type { NpmInstall, Preset } from '#core/internal/preset.js';
import { isNativeProgram, pythonPackageOf } from '#core/internal/software.js';
import { agentStatus } from '../../agent-status.js';

export interface Layout {
  /** The head of the draft. */
  preset: Preset;
  /** Missing if the command is not installed outside the project. */
  foundAt?: string;
  notes: string[];
}

interface Manifest {
  name?: string;
  engines?: { node?: string; bun?: string };
  optionalDependencies?: object;
}

/** How a command is installed, from its files alone. */
export function readLayout(word: string, host: Host): Layout {
  const command = basename(word).replace(/^\W+|[^\w.-]/g, '') || 'agent';
  const name =
    command
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .replace(/^[^a-z]+|-$/g, '') || 'agent';
  const preset: Preset = {
    schemaVersion: 1,
    name,
    title: command,
    testedWith: 'unknown',
    command,
    providers: [],
  };
  const writable = writableHere(host);
  const [foundAt] = word.includes('/')
    ? [expandPath(word, host.cwd, host.home)].filter(
        (path) => isProgram(path) && !passesThrough(path, writable),
      )
    : findPrograms(word, searchPath(host.environment), writable);
  if (!foundAt) {
    return {
      preset,
      notes: [`${word} is not installed outside the project, where a preset would look for it.`],
    };
  }

  const real = realPath(foundAt);
  const kind = isNativeProgram(real) ? 'a native program' : (/^#!.*/.exec(firstBytes(real))?.[0] ?? 'a stub');
  const npm = npmInstallAround(real, command);
  const python = pythonPackageOf(real);
  const isOnPath = searchPath(host.environment).includes(dirname(foundAt));
  const path = isWithin(foundAt, host.home) ? `~${foundAt.slice(host.home.length)}` : foundAt;
  const install = [
    ...(npm ? [npm] : []),
    ...(python ? [{ pypi: python.name }] : []),
    ...(isOnPath ? [] : [{ path }]),
  ];
  const { version = 'unknown' } = agentStatus({ ...preset, install }, host);
  return {
    preset: { ...preset, testedWith: version, install },
    foundAt,
    notes: [`Found at ${foundAt}${real === foundAt ? '' : `, a link to ${real}`}: ${kind}`],
  };
}

function npmInstallAround(program: string, command: string): NpmInstall | undefined {
  const root = /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(program)?.[0];
  const manifest = root ? peekJson<Manifest>(join(root, 'package.json')) : undefined;
  if (!root || !manifest?.name) return undefined;
  const natives = Object.keys(manifest.optionalDependencies ?? {})
    .filter((dependency) => dependency.includes('linux'))
    .flatMap((dependency) => programsOf(dependency, root, command));
  const binary = [
    ...(isNativeProgram(program) ? [`./${relative(root, program)}`] : []),
    ...natives.map(({ path }) => path),
  ];
  if (binary.length > 0) {
    return {
      npm: manifest.name,
      binary,
      ...(natives.some(({ hasOtherPrograms }) => hasOtherPrograms) && { wholePackage: true }),
    };
  }
  const runtime = /^#!.*\bbun\b/.test(firstBytes(program)) ? 'bun' : 'node';
  const oldest = /\d+(\.\d+){0,2}/.exec(manifest.engines?.[runtime] ?? '')?.[0];
  return { npm: manifest.name, ...(oldest && { [runtime]: oldest }) };
}

/** The agent's own binary in a platform package, and whether other programs lie beside it. */
function programsOf(
  dependency: string,
  root: string,
  command: string,
): { path: string; hasOtherPrograms: boolean }[] {
  for (const folder of [root, ...ancestors(root)].map((above) => join(above, 'node_modules', dependency))) {
    const programs = filesUnder(folder).filter((path) => isNativeProgram(join(folder, path)));
    const own = programs.find((path) => basename(path) === command);
    if (!own) continue;
    const path = `${dependency}/${own}`
      .replaceAll(process.arch, '{arch}')
      .replace(/x86_64|aarch64/g, '{machine}');
    return [{ path, hasOtherPrograms: programs.length > 1 }];
  }
  return [];
}
