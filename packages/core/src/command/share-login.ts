import { shareLogin } from '../login/stored-logins.js';
import type { Host } from '../model/host.js';
import type { Preset } from '../preset/schema.js';
import { canAsk, confirm } from './ask.js';
import { say } from './output.js';

/** After a sign-in inside. The sandbox could have made it by itself, with any account, so only the user shares it. */
export async function offerToShareLogin(
  preset: Preset,
  provider: string,
  project: string,
  host: Host,
  mayAsk: boolean,
): Promise<void> {
  const question = `${preset.title} signed in during this run. If that was you, use this login in every project?`;
  const isAgreed = mayAsk && canAsk() && (await confirm(question, undefined).catch(() => false));
  if (isAgreed && (await shareLogin(preset, provider, project, host))) {
    return say(`${preset.title} uses this login in every project.`);
  }
  say(`the new login serves this project alone. To share it: ${host.sbx} login ${preset.name} --share`);
}
