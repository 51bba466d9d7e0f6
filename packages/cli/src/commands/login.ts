import type { Command } from 'commander';
import { addSettings, logIn, noSuchLogin, say, settingsOf, shareLogin } from '#core/internal/command.js';
import { findProject } from '#core/internal/host.js';
import { findPreset } from '#core/internal/preset.js';
import { SbxError } from '#core/internal/text.js';
import { asAction, type Invocation } from './invocation.js';

export function defineLogin(command: Command): void {
  addSettings(command, ['provider', 'allow', 'allowPrivate', 'publish', 'noIntercept'])
    .option('--share', 'use the login that was made inside this project in every project')
    .option('--yes', 'agree to install a missing agent')
    .action(asAction(login));
}

async function login({
  args: [name = ''],
  options,
  command,
  host,
}: Invocation<{ yes?: boolean; share?: boolean }>): Promise<void> {
  const preset = await findPreset(name, host);
  const settings = settingsOf(command, host);
  const offered = Object.keys(preset.logins ?? {});
  if (options.share) {
    for (const each of offered.filter((name) => settings.provider?.includes(name) ?? true)) {
      if (await shareLogin(preset, each, findProject(host, undefined), host)) {
        return say(`${preset.title} uses this login in every project.`);
      }
    }
    throw new SbxError(
      'bad-input',
      `no login was made inside this project. To log in: ${host.sbx} login ${preset.name}`,
    );
  }
  // The first stays the default when a preset gains more.
  const provider = settings.provider?.at(-1) ?? offered[0];
  if (!provider) throw noSuchLogin(preset);
  await logIn(preset, provider, settings, host, options);
}
