import type { Policy } from '../model/policy.js';
import type { Broker } from '../preset/broker-schema.js';
import type { Login, Preset } from '../preset/schema.js';
import { hostOfRule } from './provider-access.js';

export interface BrokeredLogin {
  provider: string;
  /** The hosts that get its token. */
  hosts: string[];
}

/** A preset that extends another may inherit a broker that does not describe its own fields. */
export function findBroker(login: Login | undefined): Broker | undefined {
  const isDescribed = login?.fields.some((field) => `${login.broker?.at.access}.`.startsWith(`${field}.`));
  return isDescribed ? login?.broker : undefined;
}

/** The logins whose tokens stay outside. One with a host that is not intercepted goes inside, as a key does. */
export function listBrokeredLogins(
  { providers, network: { allow }, noIntercept }: Policy,
  preset?: Preset,
): BrokeredLogin[] {
  return providers.flatMap(({ name, mode }) => {
    const broker = findBroker(preset?.logins?.[name]);
    if (!broker || (mode !== 'login' && mode !== 'signing-in')) return [];
    const rules = allow.filter(({ source }) => source === `provider ${name}`);
    const hosts = [...new Set(rules.map(({ rule }) => hostOfRule(rule)))];
    const urls = [broker.tokenUrl, broker.exchange?.url ?? broker.tokenUrl];
    const all = [...hosts, ...urls.map((url) => new URL(url).host)];
    return all.some((host) => noIntercept.includes(host)) ? [] : [{ provider: name, hosts }];
  });
}
