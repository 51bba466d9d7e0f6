import { parseRule } from '@sbx/egress';
import type { PlannedRun } from '../plan/planned-run.js';
import type { Keys } from './keys.js';

/** Whether programs inside must trust more than the system's certificates. */
export function needsOwnRoots({ request: { host, policy } }: PlannedRun, keys: Keys): boolean {
  const { NODE_EXTRA_CA_CERTS, SSL_CERT_FILE } = host.environment;
  if (NODE_EXTRA_CA_CERTS || SSL_CERT_FILE || keys.secrets.length > 0) return true;
  const { allow, deny, exclude } = policy.network;
  return [...allow, ...deny, ...exclude].some(({ rule }) => parseRule(rule).path !== undefined);
}

/** The whole environment inside, with its values. */
export function environmentOf(
  { plan, request }: PlannedRun,
  keys: Keys,
  hasOwnRoots: boolean,
): Record<string, string> {
  const given = plan.variables.filter((variable) => variable.given);
  const all = [...plan.variables, ...(hasOwnRoots ? plan.policy.trustVariables : []), ...given];
  const values = all.map(({ name, value }) => [name, value ?? request.keyEnvironment[name] ?? '']);
  return { ...Object.fromEntries(values), ...keys.variables };
}
