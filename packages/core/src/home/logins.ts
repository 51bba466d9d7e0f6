import { join } from 'node:path';
import type { Host } from '../model/host.js';
import type { Login, Preset } from '../preset/schema.js';
import { loadState, projectKey } from '../state/stored.js';
import type { DataTable } from '../text/data-values.js';

/** Part of every placeholder for a login's token. */
export const PLACEHOLDER_MARK = 'sbxLogin';

export const loginsFolder = (agent: string, host: Host): string => join(host.folders.state, 'logins', agent);

export const sharedLoginFile = (agent: string, provider: string, host: Host): string =>
  join(loginsFolder(agent, host), `${provider}.json`);

export const unsharedLoginsFolder = (agent: string, provider: string, host: Host): string =>
  join(loginsFolder(agent, host), `unshared-${provider}`);

/** A login that was made inside a sandbox. It serves its project alone until the user shares it. */
export const unsharedLoginFile = (agent: string, provider: string, project: string, host: Host): string =>
  join(unsharedLoginsFolder(agent, provider, host), `${projectKey(project)}.json`);

export const loadLoginFields = (file: string): DataTable =>
  loadState<{ fields: DataTable }>(file)?.fields ?? {};

export function holdsToken(fields: DataTable, login: Login): boolean {
  const token = fields[login.fields[0] ?? ''];
  return Boolean(token) && Object.keys(token as object).length > 0;
}

export const listUnsharedLogins = (preset: Preset, project: string, host: Host): string[] =>
  Object.entries(preset.logins ?? {})
    .filter(([provider, login]) =>
      holdsToken(loadLoginFields(unsharedLoginFile(preset.name, provider, project, host)), login),
    )
    .map(([provider]) => provider);

export const storedLogins = (preset: Preset, host: Host): string[] =>
  Object.entries(preset.logins ?? {})
    .filter(([provider, login]) =>
      holdsToken(loadLoginFields(sharedLoginFile(preset.name, provider, host)), login),
    )
    .map(([provider]) => provider);
