import type { Route } from '../model/route.js';
import type { Resolution, RouteContext } from './resolved-route.js';

/** A gateway that one of the agent's variables names, with its key in another. */
export function resolveGateway(
  route: Route,
  { preset, catalogue, keyEnvironment }: RouteContext,
): Resolution {
  const { url, variable, replaces = '', keys, setting } = route;
  const like = catalogue[replaces];
  const key = keys.find((name) => keyEnvironment[name]);
  const isDeclared = preset?.routes?.gateways?.some((gateway) => gateway.variable === variable);
  if (!url?.startsWith('https:') || !variable || !isDeclared || !like?.header || !key) return undefined;
  const version = new URL(like.baseUrl).pathname;
  const provider = {
    title: new URL(url).host,
    like: replaces,
    baseUrl: url.endsWith(version) ? url : url + version,
    paths: like.paths,
    keys,
    header: like.header,
    mayBePrivate: true,
    setup: { keys: preset?.providerSetup?.[replaces]?.keys, env: { [variable]: url } },
  };
  return {
    choice: { name: 'gateway', provider, mode: 'key', variable: key, source: setting, chosenBy: 'default' },
  };
}
