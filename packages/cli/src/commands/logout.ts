import type { Command } from 'commander';
import { addSettings, endLogin, noSuchLogin, say, settingsOf } from '#core/internal/command.js';
import { findPreset } from '#core/internal/preset.js';
import { messageOf, SbxError } from '#core/internal/text.js';
import { asAction, type Invocation } from './invocation.js';

export function defineLogout(command: Command): void {
  addSettings(command, ['provider'])
    .option('--no-revoke', 'only forget them, without telling the provider')
    .action(asAction(logout));
}

async function logout({
  args: [name = ''],
  options,
  command,
  host,
}: Invocation<{ revoke: boolean }>): Promise<void> {
  const preset = await findPreset(name, host);
  const providers = settingsOf(command, host).provider ?? Object.keys(preset.logins ?? {});
  const unknown = providers.find((provider) => !Object.hasOwn(preset.logins ?? {}, provider));
  if (unknown) throw noSuchLogin(preset, unknown);
  let wasLoggedIn = false;
  for (const provider of providers) {
    const outcome = await endLogin(preset, provider, host, options.revoke).catch((error: unknown) => {
      if (error instanceof SbxError) throw error;
      throw new SbxError(
        'setup-failed',
        `the ${provider} login was not revoked, and is kept: ${messageOf(error)} Try again, or only forget it with --no-revoke.`,
      );
    });
    if (outcome === 'none') continue;
    wasLoggedIn = true;
    if (outcome === 'revoked') say(`the ${provider} login is revoked and forgotten.`);
    else {
      say(
        `the ${provider} login is forgotten. It stays valid until you revoke it in your account's settings.`,
      );
    }
  }
  if (!wasLoggedIn) say(`${preset.title} is not logged in.`);
}
