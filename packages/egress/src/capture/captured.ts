import type { Duplex } from 'node:stream';
import { tooManyConnections } from '../admit/limit-refusals.js';
import { UNKNOWN_TARGET } from '../admit/outcome.js';
import type { Services } from '../services.js';
import { canonicalHost } from '../rules/host.js';
import { abort } from '../tunnel/relay.js';
import { openTunnel } from '../tunnel/tunnel.js';

/** Serves a captured connection. Its client speaks no proxy protocol, so a refusal can only be a reset. */
export async function serveCaptured(
  services: Services,
  client: Duplex,
  address = '',
  port = 0,
): Promise<void> {
  const { gate } = services;
  const host = canonicalHost(address);
  if (!host || !port) return abort(client);
  if (gate.sockets.isOverLimit(client)) {
    gate.record(UNKNOWN_TARGET, tooManyConnections(gate.limits).outcome);
    return abort(client);
  }
  await openTunnel(
    services,
    client,
    { protocol: 'tcp', host, port },
    { accept() {}, refuse: () => abort(client) },
  );
}
