import { getProvider } from '../../catalog/providers.js';
import { quoted } from '../../text/printable.js';
import { fillTemplate } from '../../text/template.js';
import { RouteObstacle } from '../credential-sources.js';
import { findAgentId } from '../model-choice.js';
import type { CloudPlaces, ResolvedCloud } from './places.js';

/** Copilot at a tenant of ghe.com, with a token from a variable or from `gh`. No host of github.com is opened. */
export function resolveGithubEnterprise(places: CloudPlaces): ResolvedCloud {
  const { cloud, context } = places;
  const [named] = places.read(cloud.endpoint);
  if (!named) throw new RouteObstacle(`it has no host. Set ${cloud.endpoint?.[0]}`);
  const host = /^(?:https:\/\/)?([a-z\d-]+\.ghe\.com)\/?$/.exec(named.toLowerCase())?.[1];
  if (!host) {
    throw new RouteObstacle(`${quoted(named)} is not a host like NAME.ghe.com, where Copilot is served`);
  }
  const { keys, generalKeys = [], paths } = getProvider('copilot', context.catalogue);
  const key = places.findKey([...keys, ...generalKeys]);
  const usual = Object.entries(context.preset?.providerSetup?.copilot?.allow ?? {});
  const allow = Object.fromEntries(
    usual.map(([rule, reason]) => [rule.replace('api.github.com', `api.${host}`), reason]),
  );
  const provider = {
    title: `GitHub Copilot at ${host}`,
    baseUrl: `https://copilot-api.${host}`,
    agentId: context.preset && findAgentId('copilot', context.preset),
    paths,
    keys,
    command: key
      ? undefined
      : places.buildCommand(['GH_CONFIG_DIR'], ['gh', 'auth', 'token', `--hostname=${host}`]),
    setup: fillTemplate(places.buildSetup({ keyAs: cloud.keyAs ?? keys[0], allow }), { host }),
  };
  return { provider, mode: 'key', variable: key ?? 'SBX_GITHUB_TOKEN' };
}
