import { openBudget, type Spending } from './budget.js';
import { createEgress, type Egress, type EgressOptions, type NetworkPolicy } from '@sbx/egress';
import type { PortGrant } from '../model/policy.js';
import { CAPTURE_POOL } from '../model/sandbox.js';
import { hasTask } from '../plan/agent-arguments.js';
import type { PlannedRun } from '../plan/planned-run.js';
import type { RunRequest } from '../policy/request.js';
import type { Connections } from './connections.js';
import { createCredentialNotices } from './credential-notices.js';
import type { Keys } from './keys.js';
import type { RunObserver } from './observer.js';
import { Refusals } from './refusals.js';

const MAX_LOG_BYTES = 20_000_000;

/** A run's proxy, with the refusals that it gathers. */
export function openEgress(
  { plan, request: { host } }: PlannedRun,
  keys: Keys,
  observer: RunObserver,
  connections: () => Connections,
  onUnlisted?: EgressOptions['onUnlisted'],
): { egress: Egress; refusals: Refusals; spending: Spending } {
  const { policy } = plan;
  const refusals = new Refusals();
  const tellOfCredentials = createCredentialNotices((message) => observer.onNotice?.(message));
  const { options: budget, spending } = openBudget(
    policy,
    (message) => observer.onNotice?.(message),
    observer.onUsage,
  );
  const egress = createEgress({
    budget,
    policy: withHostPorts(policy.network, policy.hostPorts),
    secrets: keys.secrets,
    endpoints: [...(keys.endpoints ?? []), ...(keys.cloudEndpoints ?? [])],
    noIntercept: policy.noIntercept,
    environment: host.environment,
    capture: {
      pool: CAPTURE_POOL,
      onAddress: async (address, name) => connections().captured?.onAddress(address, name),
    },
    log: {
      file: plan.logFile,
      maxBytes: MAX_LOG_BYTES,
      onError: (error) => observer.onNotice?.(`the log stopped (${error.message}). The rules still apply.`),
    },
    onUnlisted,
    onDecision(decision) {
      observer.onDecision?.(decision);
      tellOfCredentials(decision);
      const refusal = refusals.add(decision);
      if (refusal) observer.onRefusal?.(refusal);
    },
  });
  return { egress, spending, refusals };
}

/** The server that the agent is about to call, if it was given a task and has one provider. */
export function findModelServer({ preset, args, policy: { providers } }: RunRequest): string | undefined {
  if (!preset || !hasTask(preset, args) || providers.length !== 1) return undefined;
  return URL.parse(providers[0]!.provider.baseUrl)?.host;
}

/** Some clients ignore NO_PROXY, and ask the proxy for a host port that they could reach without it. */
export function withHostPorts(network: NetworkPolicy, hostPorts: PortGrant[]): NetworkPolicy {
  const rules = hostPorts
    .filter(({ proxiedAs }) => !proxiedAs)
    .flatMap(({ port, source }) =>
      ['127.0.0.1', 'localhost'].map((name) => ({ rule: `${name}:${port}`, source, private: true })),
    );
  return { ...network, allow: [...network.allow, ...rules] };
}
