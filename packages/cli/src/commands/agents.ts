import { logIn, noSuchLogin } from '#core/command/login.js';
import { installWithProgress } from '#core/command/offers.js';
import { settingsOf } from '#core/command/options.js';
import { say } from '#core/command/output.js';
import { findPreset } from '#core/preset/catalog.js';
import type { Invocation } from '../define/definer.js';
import { agentStatus } from './presets.js';

export async function install({
  args: [name = ''],
  options,
  host,
}: Invocation<{ agentVersion?: string }>): Promise<void> {
  const preset = await findPreset(name, host);
  await installWithProgress(preset, host, options.agentVersion);
  const { path, problem } = agentStatus(preset, host);
  if (problem) say(problem);
  else if (!path?.startsWith(host.folders.data)) say(`${path} is on your PATH, so that one is used first.`);
}

export async function login({
  args: [name = ''],
  options,
  command,
  host,
}: Invocation<{ yes?: boolean }>): Promise<void> {
  const preset = await findPreset(name, host);
  const settings = settingsOf(command, host);
  const offered = Object.keys(preset.logins ?? {});
  const provider = settings.provider?.at(-1) ?? (offered.length === 1 ? offered[0] : undefined);
  if (!provider) throw noSuchLogin(preset);
  await logIn(preset, provider, settings, host, options);
}
