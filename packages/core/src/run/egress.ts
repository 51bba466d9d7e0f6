import { createEgress, type Egress, type NetworkPolicy } from '@sbx/egress';
import type { Prepared } from '../plan/build.js';
import type { PortGrant } from '../policy/policy.js';
import type { Connections } from './connections.js';
import type { Observer } from './execute.js';
import type { Keys } from './keys.js';
import { Refusals } from './refusals.js';
import { CAPTURE_POOL } from './sandbox.js';

const MOST_LOG_BYTES = 20_000_000;

/** A run's proxy, with the refusals that it gathers. */
export function openEgress(
  { plan, request: { host, policy } }: Prepared,
  keys: Keys,
  observer: Observer,
  connections: () => Connections,
): { egress: Egress; refusals: Refusals } {
  const refusals = new Refusals();
  const egress = createEgress({
    policy: withHostPorts(policy.network, policy.hostPorts),
    secrets: keys.secrets,
    noIntercept: policy.noIntercept,
    environment: host.environment,
    capture: {
      pool: CAPTURE_POOL,
      onAddress: async (address, name) => connections().captured?.onAddress(address, name),
    },
    log: {
      file: plan.logFile,
      maxBytes: MOST_LOG_BYTES,
      onError: (error) => observer.onNotice?.(`the log stopped (${error.message}). The rules still apply.`),
    },
    onDecision(decision) {
      observer.onDecision?.(decision);
      const refusal = refusals.add(decision);
      if (refusal) observer.onRefusal?.(refusal);
    },
  });
  return { egress, refusals };
}

/** Some clients ignore NO_PROXY, and ask the proxy for a host port that they could reach without it. */
export function withHostPorts(network: NetworkPolicy, hostPorts: PortGrant[]): NetworkPolicy {
  const rules = hostPorts.flatMap(({ port, source }) =>
    ['127.0.0.1', 'localhost'].map((name) => ({ rule: `${name}:${port}`, source, private: true })),
  );
  return { ...network, allow: [...network.allow, ...rules] };
}
