import { isDeepStrictEqual } from 'node:util';
import { getProvider } from '../catalog/providers.js';
import {
  loadLoginFields,
  loginsFolder,
  sharedLoginFile,
  storedLogins,
  unsharedLoginFile,
} from '../home/logins.js';
import { makePrivateFolder, randomName, removeTree } from '../host/files.js';
import { realPath } from '../host/paths.js';
import { shareLogin } from '../login/stored-logins.js';
import type { Host } from '../model/host.js';
import { catalogueOf } from '../preset/catalogue-of.js';
import type { Preset } from '../preset/schema.js';
import type { Settings } from '../settings/settings.js';
import { SbxError } from '../text/errors.js';
import { say } from './output.js';
import { runWithOffers, type RunFlags } from './run.js';

/** Runs an agent's own login with the login hosts open, in a sandbox that has no project. */
export async function logIn(
  preset: Preset,
  provider: string,
  settings: Settings,
  host: Host,
  flags: RunFlags,
): Promise<void> {
  const login = preset.logins?.[provider];
  if (!login) throw noSuchLogin(preset, provider);
  if (login.hint) say(login.hint);
  const empty = realPath(makePrivateFolder(`${loginsFolder(preset.name, host)}.${randomName()}`));
  const loadShared = () => loadLoginFields(sharedLoginFile(preset.name, provider, host));
  const before = loadShared();
  try {
    const intent = { preset, args: login.arguments, signingIn: provider, isHelper: true };
    const { allow, allowPrivate, publish, noIntercept } = settings;
    const own: Settings = {
      allow,
      allowPrivate,
      publish,
      noIntercept,
      project: empty,
      home: 'tmp',
      quiet: true,
      yolo: false,
      review: false,
    };
    const status = await runWithOffers(intent, own, host, flags);
    // A login whose token is inside has been shared already, by the run itself.
    const isNew =
      (await shareLogin(preset, provider, empty, host)) ||
      (status === 0 && (!login.broker || !isDeepStrictEqual(loadShared(), before)));
    if (!isNew || !storedLogins(preset, host).includes(provider)) {
      throw new SbxError(
        'setup-failed',
        `the login did not finish. To try again: ${host.sbx} login ${preset.name}`,
      );
    }
    const { title } = getProvider(provider, catalogueOf(preset));
    say(`logged in to ${title}. ${preset.title} uses this login in every project.`);
  } finally {
    removeTree(empty);
    removeTree(unsharedLoginFile(preset.name, provider, empty, host));
  }
}

export function noSuchLogin(preset: Preset, provider?: string): SbxError {
  const names = Object.keys(preset.logins ?? {});
  const advice =
    names.length > 0 ? `Choose with --provider: ${names.join(', ')}.` : "Set a provider's key variable.";
  const logins = names.length > 0 ? 'several logins' : 'no login';
  return new SbxError(
    'bad-input',
    `${preset.title} has ${provider ? `no login for ${provider}` : logins}. ${advice}`,
  );
}
