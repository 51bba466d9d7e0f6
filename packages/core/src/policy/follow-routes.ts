import type { ProviderChoice } from '../model/policy.js';
import type { DecidedRoute, Route } from '../model/route.js';
import { findSelections } from './agent-settings.js';
import { inferProviders } from './choose-providers.js';
import type { ModelAccess } from './decide-routes.js';
import { resolveGateway } from './resolve-gateway.js';
import type { Resolution, ResolvedRoute, RouteContext } from './resolved-route.js';

export interface FollowedAccess extends ModelAccess {
  /** Credentials that were read from the user's settings, by the names that the providers use. */
  values: Record<string, string>;
}

function resolveRoute(route: Route, context: RouteContext): Resolution {
  if (route.problem) return undefined;
  if (route.kind === 'gateway') return resolveGateway(route, context);
  return undefined;
}

const isResolved = (resolution: Resolution): resolution is ResolvedRoute =>
  resolution !== undefined && 'choice' in resolution;

/** Turns the routes that would stop the run into providers. If one cannot be served, none is. */
export function followRoutes(access: ModelAccess, context: RouteContext): FollowedAccess {
  const unserved = access.routes.filter(({ outcome }) => outcome === 'unserved');
  if (unserved.length === 0) return { ...access, values: {} };
  const routes = unserved.filter((route) => !isShadowed(route, unserved));
  const resolutions = routes.map((route) => resolveRoute(route, context));
  if (!resolutions.every(isResolved)) {
    const stopping = routes.flatMap((route, index) =>
      isResolved(resolutions[index]) ? [] : [{ ...route, ...resolutions[index] }],
    );
    return { providers: [], routes: stopping, values: {} };
  }
  const choices = [...new Map(resolutions.map(({ choice }) => [choice.name, choice])).values()];
  return {
    providers: [...choices, ...findOtherProviders(routes, choices, context)],
    routes: routes.map((route, index): DecidedRoute => {
      const { supplied, withheld } = resolutions[index] ?? {};
      return { ...route, outcome: 'followed', supplied, withheld };
    }),
    values: Object.assign({}, ...resolutions.map(({ values }) => values)) as Record<string, string>,
  };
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
  const selected = findSelections(context).map(({ id }) => preset.routes?.names?.[id] ?? id);
  return inferProviders(preset, { ...context, environment: keyEnvironment }).filter(
    ({ name, variable = '' }) =>
      (selected.length === 0 || selected.includes(name)) &&
      !followed.some((choice) => choice.name === name) &&
      !routes.some(({ replaces, keys }) => replaces === name || keys.includes(variable)),
  );
}
