import { join } from 'node:path';
import type { Host } from '../model/host.js';
import type { Login, Preset } from '../preset/schema.js';
import { loadState } from '../state/stored.js';
import type { DataTable } from '../text/data-values.js';

export const loginsFolder = (agent: string, host: Host): string => join(host.folders.state, 'logins', agent);

export const sharedLoginFile = (agent: string, provider: string, host: Host): string =>
  join(loginsFolder(agent, host), `${provider}.json`);

export const loadLoginFields = (file: string): DataTable =>
  loadState<{ fields: DataTable }>(file)?.fields ?? {};

export function holdsToken(fields: DataTable, login: Login): boolean {
  const token = fields[login.fields[0] ?? ''];
  return Boolean(token) && Object.keys(token as object).length > 0;
}

export const storedLogins = (preset: Preset, host: Host): string[] =>
  Object.entries(preset.logins ?? {})
    .filter(([provider, login]) =>
      holdsToken(loadLoginFields(sharedLoginFile(preset.name, provider, host)), login),
    )
    .map(([provider]) => provider);
