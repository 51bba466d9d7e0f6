import { readdirSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { traceLinks } from '../../host/paths.js';
import { findHostPrograms, isProgram } from '../../host/programs.js';
import { writableHere } from '../../host/project-root.js';
import type { Host } from '../../model/host.js';
import { isWithin } from '../../model/paths.js';
import type { PythonInstall } from '../../preset/install-schema.js';
import type { Preset } from '../../preset/schema.js';
import { pythonPackageOf } from '../../software/agent/python-layout.js';
import { SbxError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { runHelper } from '../helper-run.js';

/** Runs uv or pipx in a sandbox that reaches only the user's index, since building a package runs its code. */
export async function installFromIndex(
  { pypi, python }: PythonInstall,
  version: string,
  preset: Preset,
  folder: string,
  host: Host,
): Promise<string | undefined> {
  const [uv, pipx] = ['uv', 'pipx'].map(
    (name) => findHostPrograms(name, host.environment, writableHere(host))[0],
  );
  const installer = uv ? [uv, 'tool'] : pipx && [pipx];
  if (!installer) {
    const problem = `${preset.title} is a Python tool, and neither uv nor pipx is on PATH.`;
    throw new SbxError('unsupported', `${problem} Install one, then try again.`);
  }
  const wanted = version === 'latest' ? pypi : `${pypi}==${version}`;
  const bin = join(folder, 'bin');
  const env = [
    `UV_TOOL_DIR=${join(folder, 'venvs')}`,
    `UV_TOOL_BIN_DIR=${bin}`,
    'UV_PYTHON_DOWNLOADS=never',
    'UV_LINK_MODE=copy',
    // The install is read-only in a run, where Python could not keep what it compiles.
    'UV_COMPILE_BYTECODE=1',
    `PIPX_HOME=${folder}`,
    `PIPX_BIN_DIR=${bin}`,
  ];
  const command = [...installer, 'install', ...(python ? ['--python', python] : []), wanted];
  // The environment is tied to the host's Python, which a container lacks.
  await runHelper(`installing ${wanted}`, command, folder, { with: ['pip'], env, backend: 'bwrap' }, host);
  refuseOutwardLinks(folder, wanted);
  const program = traceLinks(join(bin, preset.command))?.real;
  if (!program || !isProgram(program)) {
    throw new SbxError('setup-failed', `${wanted} has no command ${preset.command}. Check the preset.`);
  }
  return pythonPackageOf(program, pypi)?.version;
}

/** Later runs show what an install's links lead to, so a package's build must not choose that. */
function refuseOutwardLinks(folder: string, wanted: string): void {
  const root = traceLinks(folder)?.real ?? folder;
  const visit = (parent: string): void => {
    for (const entry of readdirSync(parent, { withFileTypes: true })) {
      const path = join(parent, entry.name);
      if (entry.isDirectory()) visit(path);
      if (!entry.isSymbolicLink()) continue;
      const real = traceLinks(path)?.real;
      if (real && (isWithin(real, root) || isInterpreter(real))) continue;
      const link = quoted(relative(root, path));
      throw new SbxError(
        'setup-failed',
        `${wanted} made the link ${link}, which leaves its install. Nothing was installed.`,
      );
    }
  };
  visit(root);
}

const isInterpreter = (path: string): boolean =>
  /^(python|pypy)[\d.]*t?$/.test(basename(path)) && isProgram(path);
