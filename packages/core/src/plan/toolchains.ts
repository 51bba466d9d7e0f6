import { join } from 'node:path';
import { readText, stat } from '../host/files.js';
import type { Host } from '../host/host.js';
import { isWithin, realPath } from '../host/paths.js';
import { searchPath, SYSTEM_PATH } from '../host/programs.js';
import type { HomeFiles, Variable } from '../policy/policy.js';
import { variablesOf } from '../policy/provider-access.js';
import { fill } from '../preset/template.js';
import type { Installs } from './installs.js';
import { ROOT_VARIABLES, SIDE_INSTALLS, SKIPPED_FOLDERS } from './toolchain-table.js';

/** Makes what runs in the user's shell run inside. Returns the variables and home files that this takes. */
export function showToolchains(
  installs: Installs,
  host: Host,
  project: string,
): { variables: Variable[]; files: HomeFiles } {
  const { environment, home } = host;
  const enter = (folder: string): string[] => {
    if (SKIPPED_FOLDERS.test(folder)) return [];
    // The project is there anyway, and nothing in it decides what else is shown.
    if (isWithin(folder, project) || isWithin(realPath(folder), project)) return [folder];
    const real = stat(folder)?.isDirectory() ? installs.follow(folder) : undefined;
    if (real) installs.showFolder(real);
    return real ? [real] : [];
  };
  const folders = [...searchPath(environment), ...SYSTEM_PATH.slice(0, 3)].flatMap(enter);
  const variables = variablesOf({ PATH: [...new Set(folders)].join(':') }, 'PATH', "the user's programs");
  const pass = (name: string, reason: string): void => void variables.push({ name, source: 'PATH', reason });
  installs.showFolder('/etc/alternatives');

  for (const name of ROOT_VARIABLES) {
    const root = environment[name];
    if (root?.startsWith('/') && enter(join(root, 'bin')).length > 0) pass(name, 'names an install');
  }
  for (const { name, variable, fallback } of SIDE_INSTALLS) {
    installs.show(environment[variable] || join(home, fallback), name);
    if (environment[variable]) pass(variable, name);
  }
  // In a home with no start-up file, zsh opens with a questionnaire.
  const files: HomeFiles = environment.SHELL?.endsWith('/zsh') ? { '.zshenv': '' } : {};
  for (const { toolchain, root } of installs.recognised) {
    const { name, env, passEnv, toolsTable } = toolchain;
    variables.push(...variablesOf(fill(env, { root, project }), 'PATH', name));
    for (const variable of Object.keys(environment)) if (passEnv?.test(variable)) pass(variable, name);
    const tools =
      toolsTable && /^\[tools\].*(\n(?!\s*\[).*)*/m.exec(readText(join(home, toolsTable)) ?? '')?.[0];
    if (toolsTable && tools) files[toolsTable] = `${tools}\n`;
  }
  return { variables, files };
}
