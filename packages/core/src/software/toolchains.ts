import { join } from 'node:path';
import { ROOT_VARIABLES, SIDE_INSTALLS, SKIPPED_FOLDERS } from '../catalog/toolchains.js';
import { stat } from '../host/files.js';
import { realPath } from '../host/paths.js';
import { searchPath, SYSTEM_PATH } from '../host/programs.js';
import { readSettingsIfExists } from '../host/read-settings.js';
import type { Host } from '../model/host.js';
import { isWithin } from '../model/paths.js';
import type { HomeFiles, Variable } from '../model/policy.js';
import { variablesOf } from '../policy/provider-access.js';
import { stringifyData } from '../text/data-formats.js';
import { getValueAt } from '../text/data-values.js';
import { SbxError } from '../text/errors.js';
import { fillTemplate } from '../text/template.js';
import type { ToolMounts } from './tool-mounts.js';

/** Makes what runs in the user's shell run inside. Returns the variables and home files that this takes. */
export async function showToolchains(
  tools: ToolMounts,
  host: Host,
  project: string,
  warnings: string[],
): Promise<{ variables: Variable[]; files: HomeFiles }> {
  const { environment, home } = host;
  const showPathFolder = (folder: string): string[] => {
    if (SKIPPED_FOLDERS.test(folder)) return [];
    // The project is there anyway, and nothing in it decides what else is shown.
    if (isWithin(folder, project) || isWithin(realPath(folder), project)) return [folder];
    const real = stat(folder)?.isDirectory() ? tools.follow(folder) : undefined;
    if (real) tools.showFolder(real);
    return real ? [real] : [];
  };
  const folders = [...new Set([...searchPath(environment), ...SYSTEM_PATH.slice(0, 3)])].flatMap(
    showPathFolder,
  );
  const variables = variablesOf({ PATH: [...new Set(folders)].join(':') }, 'PATH', "the user's programs");
  const passVariable = (name: string, reason: string): void => {
    variables.push({ name, source: 'PATH', reason });
  };
  tools.showFolder('/etc/alternatives');

  for (const name of ROOT_VARIABLES) {
    const root = environment[name];
    if (root?.startsWith('/') && showPathFolder(join(root, 'bin')).length > 0) {
      passVariable(name, 'names an install');
    }
  }
  for (const { name, variable, fallback } of SIDE_INSTALLS) {
    tools.show(environment[variable] || join(home, fallback), name);
    if (environment[variable]) passVariable(variable, name);
  }
  // In a home with no start-up file, zsh opens with a questionnaire.
  const files: HomeFiles = environment.SHELL?.endsWith('/zsh') ? { '.zshenv': '' } : {};
  for (const { toolchain, root } of tools.recognised) {
    const { name, env, passEnv, toolsTable } = toolchain;
    variables.push(...variablesOf(fillTemplate(env, { root, project }), 'PATH', name));
    for (const variable of Object.keys(environment)) {
      if (passEnv?.test(variable)) passVariable(variable, name);
    }
    const tools = toolsTable && (await readToolsTable(join(home, toolsTable), warnings));
    if (toolsTable && tools) files[toolsTable] = tools;
  }
  return { variables, files };
}

/** The file's `tools` table alone, as TOML. */
async function readToolsTable(file: string, warnings: string[]): Promise<string | undefined> {
  try {
    const tools = getValueAt(await readSettingsIfExists(file, 'toml'), ['tools']);
    if (!tools) return undefined;
    // A tool's options may hold a token.
    const { removeCredentials } = await import('../model/remove-credentials.js');
    return await stringifyData({ tools: removeCredentials(tools).data }, 'toml');
  } catch (error) {
    if (!(error instanceof SbxError)) throw error;
    warnings.push(`${error.message} Until then, the tool versions that it names are not set inside.`);
    return undefined;
  }
}
