import type { Command } from 'commander';
import { addSettings, logIn, noSuchLogin, settingsOf } from '#core/internal/command.js';
import { findPreset } from '#core/internal/preset.js';
import { asAction, type Invocation } from './invocation.js';
export function defineLogin(program: Command): void {
  addSettings(program.command('login <preset>').description('log an agent in, once for all projects'), [
    'provider',
    'allow',
    'allowPrivate',
    'publish',
  ])
    .option('--yes', 'agree to install a missing agent')
    .action(asAction(login));
}

async function login({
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
