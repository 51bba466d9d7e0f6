import { findLoopbackPort } from '../model/loopback.js';
import { collectSetting, type Layer } from '../settings/settings.js';
import { readVariable } from '../settings/values.js';
import {
  chooseAskedProviders,
  chooseSignInProvider,
  findAskedProviders,
  inferProviders,
  refuseMissingProvider,
  secretOf,
  type ProviderFacts,
} from './choose-providers.js';
import type { ProviderChoice } from '../model/policy.js';
import { hostOfRule } from './provider-access.js';
import type { DecidedRoute, Route, RouteOutcome } from '../model/route.js';

export interface ModelAccess {
  providers: ProviderChoice[];
  routes: DecidedRoute[];
}

/** Chooses the run's providers so that nothing meant for a route of the user's goes to a vendor instead. */
export function decideModelAccess(facts: ProviderFacts, detected: Route[]): ModelAccess {
  const { layers, signingIn } = facts;
  const asked = findAskedProviders(facts);
  const isAsked = asked.names.length > 0;
  // A provider asked for on the command line overrides a route that the config file sets up.
  const deciding = isAsked ? layers.slice(asked.layerIndex) : layers;
  const chosen = signingIn ? [] : detected.filter((route) => isChosenByOptions(route, deciding, isAsked));
  const names = asked.names.filter((name) => !chosen.some((route) => displaces(route, name, facts)));
  if (!signingIn && names.length === 0) return decideFromKeys(facts, detected, chosen, isAsked);

  const gatewayKeys = detected.flatMap(({ use, keys }) => (use === 'unselected' ? [] : keys));
  const providers = chooseAskedProviders({ ...asked, names }, facts, gatewayKeys);
  const isFollowed = (route: Route): boolean => isServedBy(route, providers) || chosen.includes(route);
  const relevant = detected.filter(
    (route) => isInUse(route, providers) || names.includes(route.replaces ?? ''),
  );
  return { providers, routes: markRoutes(relevant, isFollowed, 'overridden') };
}

/** With no provider named, the user's keys and logins choose, unless a route stands in their way. */
function decideFromKeys(
  facts: ProviderFacts,
  detected: Route[],
  chosen: Route[],
  isDisplaced: boolean,
): ModelAccess {
  const { preset } = facts;
  const isChosen = (route: Route): boolean => chosen.includes(route);
  if (!preset || isDisplaced) {
    const relevant = detected.filter((route) => isChosen(route) || (preset && route.use === 'always'));
    return { providers: [], routes: markRoutes(relevant, isChosen, 'overridden') };
  }
  const inferred = inferProviders(preset, facts);
  const providers = inferred.length > 0 ? inferred : chooseSignInProvider(preset, facts);
  const inUse = detected.filter(
    (route) => isInUse(route, providers) || (providers.length === 0 && isChosen(route)),
  );
  const unserved = inUse.filter((route) => !isServedBy(route, providers));
  if (unserved.length === 0) {
    if (providers.length === 0) refuseMissingProvider(preset, facts);
    return { providers, routes: markRoutes(inUse, () => true, 'overridden') };
  }
  if (inUse.some(isChosen)) return { providers: [], routes: markRoutes(inUse, isChosen, 'overridden') };
  return { providers: [], routes: markRoutes(unserved, () => false, 'unserved') };
}

const markRoutes = (
  routes: Route[],
  isFollowed: (route: Route) => boolean,
  otherwise: RouteOutcome,
): DecidedRoute[] =>
  routes.map((route) => ({ ...route, outcome: isFollowed(route) ? 'followed' : otherwise }));

/** Whether the agent would go there outside, or one of these providers would be sent the route's key. */
function isInUse(route: Route, providers: ProviderChoice[]): boolean {
  if (route.use === 'always' || (route.use === 'in-place' && providers.length === 0)) return true;
  return providers.some(({ name, variable, mode }) => {
    if (route.use === 'in-place' && name === route.replaces && mode !== 'login') return true;
    return variable !== undefined && route.keys.includes(variable) && name !== route.provider;
  });
}

/** Whether the route leads to one of these providers, and its key to no other. */
const isServedBy = (route: Route, providers: ProviderChoice[]): boolean =>
  providers.some(({ name }) => name === route.provider) &&
  !providers.some(({ name, variable = '' }) => name !== route.provider && route.keys.includes(variable));

/** Whether a route that the options set up takes this provider's place, or its key. */
const displaces = (route: Route, name: string, { catalogue }: ProviderFacts): boolean =>
  name !== route.provider &&
  (name === route.replaces || (catalogue[name]?.keys ?? []).some((key) => route.keys.includes(key)));

const isPassedIn = ({ variable, file }: Route, layers: Layer[]): boolean =>
  !file && collectSetting(layers, 'env').some(({ value }) => readVariable(value).name === variable);

/** The options pass the route's variable in, or open the host of one that the agent reads from its settings. */
function isChosenByOptions(route: Route, layers: Layer[], isProviderAsked: boolean): boolean {
  // The agent learns of a chosen model only from the set-up that sbx makes for it.
  if (route.choice) return false;
  if (!route.file) return isPassedIn(route, layers);
  // The settings' value would win over the one that --env gives.
  if (isPassedIn({ ...route, file: undefined }, layers)) return false;
  if (route.keys.some((key) => isBound(key, route, layers))) return true;
  return (
    !isProviderAsked && route.use !== 'unselected' && route.url !== undefined && opensHost(route.url, layers)
  );
}

/** Whether `--secret` sends this key to the route's host. */
const isBound = (key: string, { url }: Route, layers: Layer[]): boolean =>
  collectSetting(layers, 'secret')
    .map(({ value }) => secretOf(value))
    .some(({ name, host }) => name === key && url !== undefined && namesHost(host, url));

const namesHost = (host: string, url: string): boolean =>
  [new URL(url).host, new URL(url).hostname, `${new URL(url).host}:443`].includes(host);

/** A wildcard does not count: it says nothing about where the model is. */
function opensHost(url: string, layers: Layer[]): boolean {
  const hosts = [
    ...collectSetting(layers, 'secret').map(({ value }) => secretOf(value).host),
    ...[...collectSetting(layers, 'allow'), ...collectSetting(layers, 'allowPrivate')].map(({ value }) =>
      hostOfRule(value),
    ),
  ];
  const port = findLoopbackPort(url);
  return (
    hosts.some((host) => namesHost(host, url)) ||
    collectSetting(layers, 'hostPort').some(({ value }) => value === port)
  );
}
