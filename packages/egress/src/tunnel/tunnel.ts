import type { Duplex } from 'node:stream';
import type { Flow, Gate } from '../admit/gate.js';
import { abandonedOutcome, outcomeOf, type Outcome } from '../admit/outcome.js';
import type { Route } from '../dial/router.js';
import type { Services } from '../services.js';
import type { Decision } from '../rules/decision.js';
import type { Target } from '../rules/target.js';
import { assertServerName, parseOpening, type Opening } from './client-hello.js';
import { readMessage } from './read.js';
import { abort, copyStream, closeTogether } from './relay.js';

/** How CONNECT, SOCKS or capture tells its client the result. */
export interface Reply {
  accept(): void;
  refuse(decision: Decision, outcome: Outcome): void;
}

// A fatal access_denied alert, which a TLS client reports better than a reset.
const ACCESS_DENIED = Uint8Array.of(21, 3, 3, 0, 2, 2, 49);

/** The one path that every TCP connection takes, whether by CONNECT, SOCKS or capture. */
export async function openTunnel(
  services: Services,
  client: Duplex,
  asked: Target,
  reply: Reply,
): Promise<void> {
  const { gate, router } = services;
  const name = gate.pool?.nameOf(asked.host);
  const target = name ? { ...asked, host: name } : asked;
  let carry: (() => Promise<void>) | undefined;
  let route: Route | undefined;
  try {
    route = await router.find(target);
    if (client.destroyed) throw new Error('the client left');
    carry = isInspected(gate, route)
      ? prepareInspection(services, client, route)
      : await preparePassThrough(services, client, route);
  } catch (error) {
    const outcome =
      route && client.destroyed ? abandonedOutcome(route.verdict) : outcomeOf(error, 'connect-failed');
    return reply.refuse(gate.record(target, outcome), outcome);
  }
  reply.accept();
  try {
    await carry();
  } catch (error) {
    gate.record(target, outcomeOf(error, 'handshake-failed'));
    client.end(ACCESS_DENIED, () => client.destroy());
  }
}

/** Company proxies refuse CONNECT to port 80, so what such a tunnel carries goes to them as requests. */
function isInspected(gate: Gate, { target, proxy }: Route): boolean {
  if (proxy && target.port === 80) return true;
  if (gate.interception.endpointFor(target)) return true;
  return gate.policy.limitsPaths(target) || gate.interception.secretsFor(target, false).length > 0;
}

/** Dials the server. Returns a function that relays the bytes unchanged. */
async function preparePassThrough({ gate, router }: Services, client: Duplex, route: Route) {
  const { target } = route;
  const recheck = () => router.recheck(route) ?? refuseIfPathsAreLimited(gate, target);
  const flow = trackFlow(gate, client, { target, recheck, cut: () => abort(client) });
  const { socket: server, address } = await router.dial(route, client).catch((error: unknown) => {
    gate.endFlow(flow);
    throw error;
  });
  if (address) route.addresses = [address];
  gate.recordConnected(flow, route.verdict, address);

  return async () => {
    closeTogether(client, server);
    // In ssh, SMTP and MySQL the server speaks first, so only the client's bytes wait for the check.
    copyStream(server, client, { bulk: gate.bulkSlots, count: (bytes) => (flow.traffic.received += bytes) });
    await readOpening(gate, client, target);
    copyStream(client, server, { bulk: gate.bulkSlots, count: (bytes) => (flow.traffic.sent += bytes) });
  };
}

/** Returns a function that reads the tunnel as HTTP, behind TLS or not, and judges each request. */
function prepareInspection({ gate, router, http }: Services, client: Duplex, route: Route) {
  let isTls = false;
  // TLS shuts its socket down unseen, and Node leaks a socket that is reset meanwhile. A cut shows in TLS anyway.
  const cut = () => (isTls ? client.destroy() : abort(client));
  trackFlow(gate, client, { target: route.target, recheck: () => router.recheck(route), cut });
  gate.record(route.target, { ...route.verdict, inspected: true });
  return async () => {
    const [server, opening] = await Promise.all([
      http().then((loaded) => {
        loaded.expect(client, route);
        return loaded;
      }),
      readOpening(gate, client, route.target),
    ]);
    isTls = opening?.tls ?? false;
    if (opening) await server.serveTunnel(client, route, opening.tls);
    else client.destroy();
  };
}

async function readOpening(gate: Gate, client: Duplex, { host }: Target): Promise<Opening | undefined> {
  const opening = await readMessage(client, parseOpening, gate.limits, { mayStaySilent: true });
  if (opening) assertServerName(opening, host);
  return opening;
}

function trackFlow(gate: Gate, client: Duplex, parts: Pick<Flow, 'target' | 'recheck' | 'cut'>): Flow {
  const flow = gate.beginFlow(parts);
  client.once('close', () => gate.endFlow(flow));
  return flow;
}

/** A new path rule cannot be applied to an open tunnel, so its client has to connect again. */
function refuseIfPathsAreLimited(gate: Gate, target: Target): Outcome | undefined {
  return gate.policy.limitsPaths(target) ? { action: 'deny', reason: 'path-not-listed' } : undefined;
}
