import { syncLogin } from '../home/sync-login.js';
import { findBroker, listBrokeredLogins } from '../policy/brokered-logins.js';
import type { RunRequest } from '../policy/request.js';
import { messageOf } from '../text/errors.js';
import { openBrokeredLogin, type OpenLogin } from './broker.js';
import { listHomes, takeTokensFromHomes } from './clear-homes.js';

/** Readies all of a run's logins: with placeholders, or with the tokens inside and kept in step with other projects'. */
export function openLogins(request: RunRequest, home: string, notify: (message: string) => void): OpenLogin {
  const { host, policy } = request;
  const preset = request.preset!;
  const brokered = listBrokeredLogins(policy, preset);
  const inside = policy.providers
    .filter(({ mode }) => mode === 'login' || mode === 'signing-in')
    .map(({ name }) => name)
    .filter((name) => !brokered.some(({ provider }) => provider === name));
  const canBroker = Object.keys(preset.logins ?? {}).filter((name) => findBroker(preset.logins?.[name]));
  for (const name of canBroker.filter((each) => !inside.includes(each))) {
    takeTokensFromHomes(preset, name, listHomes(preset, host), host);
  }
  const opened = brokered.map((login) => openBrokeredLogin(login, request, home, notify));

  let hasFailed = false;
  const report = (error: unknown): void => {
    if (!hasFailed) notify(`the login could not be shared with other projects: ${messageOf(error)}`);
    hasFailed = true;
  };
  const poll = (): void => {
    try {
      for (const name of inside) syncLogin(preset, name, home, host);
      for (const login of opened) login.poll();
    } catch (error) {
      report(error);
    }
  };
  poll();
  return {
    secrets: opened.flatMap(({ secrets }) => secrets),
    endpoints: opened.flatMap(({ endpoints }) => endpoints),
    poll,
    async close() {
      for (const login of opened) await login.close().catch(report);
    },
  };
}
