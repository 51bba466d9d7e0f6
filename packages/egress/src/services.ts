import type { Duplex } from 'node:stream';
import type { Gate } from './admit/gate.js';
import type { Route, Router } from './dial/router.js';
import type { Target } from './rules/target.js';

/** Reads HTTP from connections that were accepted elsewhere. */
interface HttpService {
  serveProxy(client: Duplex): void;
  expect(client: Duplex, route: Route): void;
  serveTunnel(client: Duplex, route: Route, secure: boolean): Promise<void>;
  dialAhead(target: Target): Promise<void>;
  warmUp(): Promise<void>;
}

/** What the handlers of all protocols share. */
export interface Services {
  gate: Gate;
  router: Router;
  http(): Promise<HttpService>;
}
