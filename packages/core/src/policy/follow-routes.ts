import { chooseCloud } from './cloud-choice.js';
import type { ProviderChoice } from '../model/policy.js';
import type { DecidedRoute, Route } from '../model/route.js';
import { withholdAddressSecrets } from './address-secrets.js';
import { findSelections } from './agent-settings.js';
import { inferProviders } from './choose-providers.js';
import type { ModelAccess } from './decide-routes.js';
import { resolveGateway } from './resolve-gateway.js';
import type { Resolution, ResolvedRoute, RouteContext } from './resolved-route.js';
import { translateName } from './translate-name.js';

export interface FollowedAccess extends ModelAccess {
  /** Credentials that were read from the user's settings, by the names that the providers use. */
  values: Record<string, string>;
}

function resolveRoute(route: Route, context: RouteContext): Resolution {
  if (route.problem || route.use === 'unselected') return undefined;
  if (route.kind === 'gateway') return resolveGateway(route, context);
  const choice = chooseCloud(route.service ?? '', route.setting, context.preset);
  return choice && { choice };
}

const isResolved = (resolution: Resolution): resolution is ResolvedRoute =>
  resolution !== undefined && 'choice' in resolution;

/** Turns the routes that would stop the run into providers. If one cannot be served, none is. */
export function followRoutes(access: ModelAccess, context: RouteContext): FollowedAccess {
  const all = access.routes.map((route) => withholdAddressSecrets(route, context));
  const unserved = all.filter(({ outcome }) => outcome === 'unserved');
  if (unserved.length === 0) return { ...access, routes: all, values: {} };
  const routes = dropUnusedRoutes(
    unserved.filter((route) => !isShadowed(route, unserved)),
    context,
  );
  const resolutions = routes.map((route) => resolveRoute(route, context));
  if (!resolutions.every(isResolved)) {
    const stopping = routes.flatMap((route, index) =>
      isResolved(resolutions[index]) ? [] : [{ ...route, ...resolutions[index] }],
    );
    return { providers: [], routes: stopping, values: {} };
  }
  const choices = resolutions
    .map(({ choice }) => choice)
    .filter((choice, index, all) => all.findIndex(({ name }) => name === choice.name) === index);
  const values = Object.assign({}, ...resolutions.toReversed().map((one) => one.values)) as Record<
    string,
    string
  >;
  if (!shareAddedHeaders(choices, values)) {
    const obstacle = 'two providers on that host set one header differently';
    return { providers: [], routes: routes.map((route) => ({ ...route, obstacle })), values: {} };
  }
  return {
    providers: [...choices, ...findOtherProviders(unserved, choices, context)],
    routes: routes.map((route, index): DecidedRoute => {
      const { supplied = [], withheld } = resolutions[index] ?? {};
      return { ...route, outcome: 'followed', supplied, withheld };
    }),
    values,
  };
}

/** An entry that is not selected only keeps its key from the vendors, and one provider at a time means one gateway. */
function dropUnusedRoutes(routes: DecidedRoute[], { preset }: RouteContext): DecidedRoute[] {
  const used = routes.filter(({ use }) => use !== 'unselected');
  if (!used[0]) return routes;
  if (!preset?.singleProvider || used[0].kind !== 'gateway') return used;
  return used.filter(({ kind }, index) => index === 0 || kind !== 'gateway');
}

/** The proxy sets headers by host, so each stays with one provider there. False if their values differ. */
function shareAddedHeaders(choices: ProviderChoice[], values: Record<string, string>): boolean {
  const seen = new Map<string, string>();
  let agrees = true;
  for (const { provider } of choices.filter((choice) => choice.provider.addedHeaders)) {
    provider.addedHeaders = provider.addedHeaders?.filter(({ header, prefix, variable, command }) => {
      const place = `${new URL(provider.baseUrl).host} ${header}`;
      const content = JSON.stringify([prefix, command ?? values[variable]]);
      const earlier = seen.get(place);
      if (earlier !== undefined && earlier !== content) agrees = false;
      seen.set(place, content);
      return earlier === undefined;
    });
  }
  return agrees;
}

/** A variable's places are listed with the one that wins first, and a field's with that one last. */
function isShadowed(route: Route, all: Route[]): boolean {
  const same = all.filter(({ setting, variable }) =>
    route.variable ? variable === route.variable : setting === route.setting,
  );
  return route !== (route.variable ? same[0] : same.at(-1));
}

/** An agent with several providers keeps those that no route replaces, unless its settings select only routes. */
function findOtherProviders(
  routes: Route[],
  followed: ProviderChoice[],
  context: RouteContext,
): ProviderChoice[] {
  const { preset, keyEnvironment } = context;
  if (!preset || preset.singleProvider) return [];
  const selected = findSelections(context).map(({ id }) => translateName(id, context));
  return inferProviders(preset, { ...context, environment: keyEnvironment }).filter(
    ({ name, variable = '' }) =>
      (selected.length === 0 || selected.includes(name)) &&
      !followed.some((choice) => choice.name === name) &&
      !routes.some(({ replaces, keys }) => replaces === name || keys.includes(variable)),
  );
}
