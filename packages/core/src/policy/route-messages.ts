import { CLOUDS } from '../catalog/clouds.js';
import { findLoopbackPort } from '../model/loopback.js';
import type { Policy } from '../model/policy.js';
import type { DecidedRoute, Route } from '../model/route.js';
import { printable, shellWord } from '../text/printable.js';
import type { ProviderFacts } from './choose-providers.js';

/** Why no agent starts, and the options that would start one. */
export function explainUnservedRoute(route: DecidedRoute, facts: ProviderFacts): string {
  const agent = facts.preset?.title ?? 'the command';
  const cause = describeCause(route, facts);
  const lines = [
    `${cause}. sbx does not send ${agent}'s requests anywhere else unless you say so.`,
    ...(route.obstacle ? [`sbx cannot follow it: ${route.obstacle}.`] : []),
    ...(route.problem || route.obstacle ? [] : adviseFollowing(route, facts)),
    `To use another provider: ${adviseOtherProvider(route, facts)}`,
  ];
  return lines.map(printable).join('\n');
}

const describePlace = ({ setting, variable, file }: Route): string =>
  file ? `${setting} in ${file}` : `${variable} in your shell`;

function describeTarget({ url, service, value }: Route, { catalogue }: ProviderFacts): string {
  if (!service) return url ? new URL(url).host : 'an address that is no URL';
  return `${(CLOUDS[service] ?? catalogue[service])?.title} (${value})`;
}

function describeCause(route: Route, facts: ProviderFacts): string {
  if (route.kind === 'unknown') return `${route.file} may name a model route, but ${route.problem}`;
  const what = route.use === 'unselected' ? route.keys.join(' or ') : 'model requests';
  const cause = `${describePlace(route)} sends ${what} to ${describeTarget(route, facts)}`;
  return route.problem ? `${cause}, but that file ${route.problem}` : cause;
}

function adviseFollowing(route: Route, facts: ProviderFacts): string[] {
  const { preset, catalogue, environment } = facts;
  const { provider, url, variable, file, keyCommandField } = route;
  if (provider && preset?.providers.includes(provider)) {
    const { keys, signedWith } = catalogue[provider] ?? { keys: [] };
    const key = keys[0] ? `, with ${keys[0]}${signedWith ? ` or ${signedWith[0]}` : ''} set` : '';
    return [`To use it: --provider ${provider}${key}`];
  }
  if (route.kind === 'service') return ['sbx cannot reach that service.'];
  if (!url) return ['To use it, write an address that starts with https:// or http://.'];
  const isSeenInside = Object.keys(preset?.copyIn ?? {}).some((path) => file === `${facts.home}/${path}`);
  if (!variable && !isSeenInside) {
    return ['sbx cannot follow it: the agent does not see that file in the sandbox.'];
  }

  const key = findLikelyKey(route, facts);
  const passed = file ? `--env ${shellWord(`${variable}=${url}`)}` : `--env ${variable}`;
  const declared = preset?.routes?.gateways?.find((gateway) => variable && gateway.variable === variable);
  const companions = (declared?.companions ?? [])
    .filter((name) => environment[name])
    .map((name) => `--env ${name}`);
  const options = [...(isSeenInside ? [] : [passed]), ...companions, ...listHostOptions(url, key)];
  const isSecure = url.startsWith('https:') && !findLoopbackPort(url);
  const printer = keyCommandField ? `, to what ${keyCommandField} prints` : '';
  const isKnownToAgent = !variable || declared;
  return [
    `To use it: ${options.join(' ')}`,
    ...(isKnownToAgent ? [] : [`  If the agent ignores ${variable}, name the address in its own settings.`]),
    ...(key && !environment[key] ? [`  Set ${key} in your shell first${printer}.`] : []),
    ...(isSecure
      ? [`  If its address is private, add: --allow-private ${shellWord(new URL(url).host)}`]
      : []),
  ];
}

const findLikelyKey = ({ keys }: Route, { environment }: ProviderFacts): string | undefined =>
  keys.find((key) => environment[key]) ?? keys[0];

/** The proxy adds a key to HTTPS requests only, so any other server gets it from inside. */
function listHostOptions(url: string, key?: string): string[] {
  const { host, hostname, port, protocol } = new URL(url);
  const localPort = findLoopbackPort(url);
  if (!localPort && protocol === 'https:') {
    return [key ? `--secret ${shellWord(`${key}@${host}`)}` : `--allow ${shellWord(host)}`];
  }
  const opened = localPort
    ? `--host-port ${localPort}`
    : `--allow-private ${shellWord(`${hostname}:${port || 80}`)}`;
  return key ? [opened, `--env ${shellWord(key)}`] : [opened];
}

function adviseOtherProvider({ provider, replaces }: Route, { preset }: ProviderFacts): string {
  const others = (preset?.providers ?? []).filter((name) => name !== provider);
  const name = replaces && others.includes(replaces) ? replaces : others[0];
  return `--provider ${name ?? 'NAME'}`;
}

/** What the user should know of routes that the options follow or override. */
export function listRouteCautions(policy: Policy, facts: ProviderFacts): string[] {
  const all = policy.routes.flatMap((route) => {
    if (route.outcome === 'overridden') return cautionOverridden(route, policy, facts);
    return route.outcome === 'followed' ? cautionKeyless(route, policy, facts) : [];
  });
  return all.map(printable);
}

function cautionOverridden(route: DecidedRoute, { providers }: Policy, facts: ProviderFacts): string[] {
  const shared = providers.find(({ variable = '' }) => route.keys.includes(variable));
  const chosen = shared ?? providers[0];
  if (!chosen || route.kind === 'unknown' || (!shared && route.use === 'unselected')) return [];
  if (chosen.provider.like && route.url && chosen.provider.baseUrl.startsWith(route.url)) return [];
  const what = shared ? `${shared.variable} and the requests` : 'requests';
  return [
    `${describePlace(route)} is not followed, so ${what} go to ${chosen.provider.title} itself, not to ${describeTarget(route, facts)}.`,
  ];
}

function cautionKeyless(route: DecidedRoute, policy: Policy, facts: ProviderFacts): string[] {
  if (route.supplied) {
    const choice = policy.providers.find(({ source }) => source === route.setting);
    const isBare = choice?.mode === 'keyless' && !choice.provider.addedHeaders?.length;
    if (!isBare || !route.url?.startsWith('https:')) return [];
    return [
      `${describeTarget(route, facts)} gets no key. sbx does not read keys that the agent has stored; name one in its settings.`,
    ];
  }
  if (policy.providers.some(({ name }) => name === route.provider)) return [];
  if (route.kind === 'service' && policy.providers.length === 0) {
    return [`${route.variable} is passed in, so no provider is open. Its hosts and keys are yours to allow.`];
  }
  const given = [...policy.secrets, ...policy.variables].map(({ name }) => name);
  const key = route.keys.find((name) => facts.environment[name]);
  if (!key || !route.url || route.keys.some((name) => given.includes(name))) return [];
  const options = listHostOptions(route.url, key).join(' ');
  return [`${describeTarget(route, facts)} gets no key. To send it ${key}, add: ${options}`];
}
