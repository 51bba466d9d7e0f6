import type { Route } from './router.js';

/** Whether a route that has passed the rules and the guard could itself dial wherever an earlier connection leads. */
export const couldDial = (route: Route, { target, proxy, addresses }: Omit<Route, 'verdict'>): boolean =>
  target.host === route.target.host &&
  target.port === route.target.port &&
  proxy === route.proxy &&
  (proxy !== undefined || addresses.every((address) => route.addresses.includes(address)));
