import { settingsOf } from '#core/internal/command.js';
import { decidePolicy } from '#core/internal/launch.js';
import { catalogueOf, ruleEntries, type RunRequest } from '#core/internal/policy.js';
import { findPreset } from '#core/internal/preset.js';
import { readConfiguration, type Layer } from '#core/internal/settings.js';
import type { Invocation } from '../invocation.js';

export interface ExportRequest extends RunRequest {
  layers: Layer[];
  /** What sbx chose where the user did not. */
  choices: string[];
}

/** The request that `run` would make of these options, for a machine that may have no key and no login. */
export async function exportRequest({ args: [name], command, host }: Invocation): Promise<ExportRequest> {
  const preset = name === undefined ? undefined : await findPreset(name, host);
  const intent = { preset, command: ['true'], args: [], keyOptional: true, isForAgent: true };
  const configuration = await readConfiguration(settingsOf(command, host), host, preset);
  const { layers } = configuration;
  let request = await decidePolicy(intent, configuration, host);

  const hasModel = request.policy.providers.length > 0 || request.policy.routes.length > 0;
  const fallback = hasModel
    ? undefined
    : preset?.providers.find((each) => !catalogueOf(preset)[each]?.localPort);
  if (fallback) {
    const withFallback = [...layers, { settings: { provider: [fallback] } }];
    request = await decidePolicy(intent, { ...configuration, layers: withFallback }, host);
  }
  const choices = request.policy.providers
    .filter(({ chosenBy }) => fallback !== undefined || chosenBy !== 'option')
    .map(({ provider, source }) => {
      const why = fallback ? 'no key is set, and the preset lists it first' : source;
      return `the provider is ${provider.title} (${why}). For another, add --provider NAME.`;
    });
  // A run's warning of a missing key does not apply: the key is read where the export is used.
  const warnings = configuration.warnings;
  return { ...withSignIn(request), warnings, layers, choices };
}

/** A stored login stays on this machine, so whoever uses the export has to sign in. */
function withSignIn(request: RunRequest): RunRequest {
  const { policy, preset } = request;
  const signIn = policy.providers
    .filter(({ mode }) => mode === 'login')
    .flatMap(({ name }) => ruleEntries(preset?.logins?.[name]?.allow, `${name} login`));
  const network = { ...policy.network, allow: [...policy.network.allow, ...signIn] };
  return { ...request, policy: { ...policy, network } };
}
