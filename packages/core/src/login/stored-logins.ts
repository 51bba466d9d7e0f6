// What only the user may do with a stored login.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { sendRequest } from '@sbx/egress';
import {
  holdsToken,
  loadLoginFields,
  sharedLoginFile,
  unsharedLoginFile,
  unsharedLoginsFolder,
} from '../home/logins.js';
import { writeHomeLogin } from '../home/sync-login.js';
import { listFolder, lstat } from '../host/files.js';
import type { Host } from '../model/host.js';
import { findBroker } from '../policy/brokered-logins.js';
import type { Broker } from '../preset/broker-schema.js';
import type { Preset } from '../preset/schema.js';
import { saveState } from '../state/stored.js';
import { listHomes, takeTokensFromHomes } from './clear-homes.js';
import { withLoginLock } from './keeper.js';
import { callService } from './token-service.js';
import { readTokens } from './tokens.js';

/** Makes the login of one project the login of all. Returns false if the project has none. */
export function shareLogin(preset: Preset, provider: string, project: string, host: Host): Promise<boolean> {
  const own = unsharedLoginFile(preset.name, provider, project, host);
  const shared = sharedLoginFile(preset.name, provider, host);
  return withLoginLock(own, host, async () => {
    const fields = loadLoginFields(own);
    if (!holdsToken(fields, preset.logins![provider]!)) return false;
    await withLoginLock(shared, host, () => saveState(shared, { fields }));
    rmSync(own);
    return true;
  });
}

export type LogoutOutcome = 'none' | 'revoked' | 'forgotten';

/** Ends the shared login and those of single projects. One that the provider fails to revoke is kept, and throws. */
export async function endLogin(
  preset: Preset,
  provider: string,
  host: Host,
  shouldRevoke: boolean,
): Promise<LogoutOutcome> {
  const login = preset.logins![provider]!;
  const broker = shouldRevoke ? findBroker(login) : undefined;
  const homes = listHomes(preset, host);
  takeTokensFromHomes(preset, provider, homes, host);
  const unshared = unsharedLoginsFolder(preset.name, provider, host);
  const files = [
    sharedLoginFile(preset.name, provider, host),
    ...listFolder(unshared).map((name) => join(unshared, name)),
  ];
  const stored = files.filter((file) => holdsToken(loadLoginFields(file), login));
  for (const file of stored) {
    await withLoginLock(file, host, async () => {
      if (broker) await revoke(file, broker, host);
      rmSync(file, { force: true });
    });
  }
  if (stored.length === 0) return 'none';
  for (const home of homes) if (lstat(home)) writeHomeLogin(home, login, {});
  return broker?.revoke ? 'revoked' : 'forgotten';
}

async function revoke(file: string, broker: Broker, host: Host): Promise<void> {
  const { access, refresh: token = access } = readTokens(loadLoginFields(file), broker);
  if (!broker.revoke || !token) return;
  const policy = {
    allow: [{ rule: new URL(broker.revoke.url).host, source: 'sbx logout' }],
    deny: [],
    exclude: [],
  };
  await callService(broker.revoke, token, (url, request) =>
    sendRequest(url, request, { policy, environment: host.environment }),
  );
}
