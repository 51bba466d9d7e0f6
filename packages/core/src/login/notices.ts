import type { Broker } from '../preset/broker-schema.js';

export interface LoginNotices {
  once(message: string): void;
  /** The provider refused something that sbx sent for the agent. */
  rejected(what: string): void;
  loggedOut(): void;
  logoutCommand: string;
}

/** `names` is the preset and its --provider, as `sbx login` and `sbx logout` take them. */
export function createLoginNotices(
  sbx: string,
  names: string,
  { tokenUrl }: Broker,
  notify: (message: string) => void,
): LoginNotices {
  const said = new Set<string>();
  const once = (message: string): void => {
    if (!said.has(message)) notify(message);
    said.add(message);
  };
  const advice =
    `If the login has ended: ${sbx} login ${names}\n` +
    `If the provider does not accept it through sbx, hand the token in with --no-intercept ${new URL(tokenUrl).host}`;
  return {
    once,
    rejected: (what) => once(`${what}\n${advice}`),
    loggedOut: () => once(`there is no login. To log in: ${sbx} login ${names}`),
    logoutCommand: `${sbx} logout ${names}`,
  };
}
