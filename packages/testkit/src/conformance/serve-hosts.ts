import { parseRule } from '#egress/rules/index.js';
import type { ProviderChoice } from '#core/internal/model.js';
import { providerAccess } from '#core/internal/policy.js';
import type { Preset } from '#core/internal/preset.js';
import { serveCopilotAccount } from '../accounts/copilot.js';
import type { Lab } from '../lab/create-lab.js';
import type { RequestHandler } from '../network/web-hosts.js';

/** Puts the mock behind each host that the run may reach. Returns those that belong to the provider. */
export async function serveHosts(
  lab: Lab,
  preset: Preset,
  choice: ProviderChoice,
  handler: RequestHandler,
): Promise<string[]> {
  const { allow } = providerAccess(choice, {}, preset);
  const own = namesIn(allow.map(({ rule }) => rule));
  const hosts = new Set([...own, ...namesIn(Object.keys(preset.allow ?? {}))]);
  await Promise.all([...hosts].map((host) => lab.serve(host, handler)));
  const { localPort } = choice.provider;
  if (localPort) await lab.serve('127.0.0.1', handler, { port: localPort });
  if (choice.name === 'copilot') await serveCopilotAccount(lab, { provider: { handler } });
  return own;
}

const namesIn = (rules: string[]): string[] =>
  rules.map((rule) => parseRule(rule).host).flatMap((host) => (host.kind === 'name' ? [host.name] : []));
