import { join } from 'node:path';
import { traceLinks } from '../../host/paths.js';
import { findHostPrograms, isProgram } from '../../host/programs.js';
import { writableHere } from '../../host/project-root.js';
import type { Host } from '../../model/host.js';
import type { PythonInstall } from '../../preset/install-schema.js';
import type { Preset } from '../../preset/schema.js';
import { pythonPackageOf } from '../../software/agent/python-layout.js';
import { SbxError } from '../../text/errors.js';
import { runHelper } from '../helper-run.js';
import { refuseOutwardLinks } from './outward-links.js';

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
