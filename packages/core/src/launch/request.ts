import { isCloud } from '../policy/cloud-choice.js';
import type { RegistryName } from '../catalog/registries.js';
import { listUnsharedLogins, storedLogins } from '../home/logins.js';
import type { Host } from '../model/host.js';
import type { Policy } from '../model/policy.js';
import type { Catalogue } from '../model/provider.js';
import { buildPolicy } from '../policy/build.js';
import { listCautions } from '../policy/cautions.js';
import { withGivenValues, type ProviderFacts } from '../policy/choose-providers.js';
import { decideModelAccess } from '../policy/decide-routes.js';
import { detectRoutes } from '../policy/detect-routes.js';
import { findSetup, takesModel } from '../policy/provider-access.js';
import type { RegistryAccess } from '../policy/registry-access.js';
import type { Intent, RunRequest } from '../policy/request.js';
import { catalogueOf } from '../preset/catalogue-of.js';
import { routesOnHost } from '../preset/macos-paths.js';
import { readConfiguration, type Configuration } from '../settings/layers.js';
import { collectSetting, latestSetting, type Layer, type Settings } from '../settings/settings.js';
import { isVariablePattern, readModelName } from '../settings/values.js';
import { SbxError } from '../text/errors.js';
import { withProfileCopied } from './read-agent-arguments.js';
import { readAgentSettings } from './read-agent-settings.js';

export async function resolveRequest(intent: Intent, flags: Settings, host: Host): Promise<RunRequest> {
  return decidePolicy(intent, await readConfiguration(flags, host, intent.preset), host);
}

export async function decidePolicy(
  intent: Intent,
  configuration: Configuration,
  host: Host,
): Promise<RunRequest> {
  const { project, layers } = configuration;
  const environment = withGivenValues(host.environment, layers);
  const logins = intent.preset ? storedLogins(intent.preset, host) : [];
  const own = await readOwnProviders(configuration, intent, { ...host, environment });
  const askedModel = latestSetting(layers, 'model');
  const facts = {
    ...intent,
    catalogue: own.catalogue,
    layers,
    environment,
    logins,
    sbx: host.sbx,
    home: host.home,
  };
  const writable = [project, host.folders.state, ...collectSetting(layers, 'rw').map(({ value }) => value)];
  const settings = await readAgentSettings(routesOnHost(intent.preset), host, writable, {
    args: intent.command && !intent.isForAgent ? [] : intent.args,
    model: askedModel,
  });
  const context = { ...facts, settings, environment: host.environment, keyEnvironment: environment };
  const choices = intent.preset?.routes?.choices
    ? (await import('../policy/choice/read-choice.js')).detectChoice(context, intent.isForAgent)
    : [];
  const decided = decideModelAccess(facts, [
    ...choices,
    ...detectRoutes({ ...facts, catalogue: catalogueOf(intent.preset), settings }),
  ]);
  // An export runs elsewhere, where the user's settings and commands are not.
  const followed =
    decided.routes.length > 0 && !intent.isForAgent
      ? (await import('../policy/follow-routes.js')).followRoutes(decided, context)
      : { ...decided, values: {} };
  const { values, ...access } = followed.providers.some(isCloud)
    ? (await import('./complete-clouds.js')).completeClouds(followed, context, intent)
    : followed;
  const selectionWarnings =
    settings.length > 0 && intent.preset?.routes?.selectedAt && !intent.preset.singleProvider
      ? (await import('./closed-selection.js')).checkSelections(access, context, intent)
      : [];
  const registries = await registriesOf(layers, host, project);
  let policy = buildPolicy(facts, access, registries);
  // The user's settings may know --model's name as an alias.
  const model = policy.routes.find(({ outcome }) => outcome === 'followed')?.choice?.model ?? askedModel;
  if (
    model ||
    policy.providers.some((choice) => choice.mode !== 'local' && takesModel(findSetup(choice, intent.preset)))
  ) {
    const { applyModel } = await import('../policy/model-choice.js');
    const { findDefaultModel } = await import('../policy/default-model.js');
    const chosen = model ?? findDefaultModel(policy.providers, { ...facts, settings });
    if (!intent.signingIn) policy = applyModel(policy, chosen && readModelName(chosen), intent);
  }
  const warnings = [
    ...configuration.warnings,
    ...selectionWarnings,
    ...(await checkRoutes(policy, intent, facts)),
    ...listCautions(policy, layers, environment),
  ];
  if (!intent.signingIn && !intent.command && policy.providers.some(({ mode }) => mode === 'signing-in')) {
    warnings.push(
      listUnsharedLogins(intent.preset!, project, host).length > 0
        ? `this project has a login that was made inside it. To share it: ${host.sbx} login ${intent.preset?.name} --share`
        : `there is no key or login yet. Sign in inside the agent, or run: ${host.sbx} login ${intent.preset?.name}`,
    );
  }
  const keyEnvironment = { ...environment, ...own.values, ...values };
  const preset = intent.preset && withProfileCopied(intent.preset, intent.args);
  let request: RunRequest = { ...intent, preset, host, project, policy, keyEnvironment, warnings };
  // An export holds neither a file's values nor tokens, and cannot limit a host to some paths.
  if (intent.isForAgent) return request;
  if (registries.length > 0) {
    request = await (await import('./registry-tokens.js')).addRegistryTokens(request, registries);
  }
  if (layers.some(({ settings }) => settings.envFrom || settings.env?.some(isVariablePattern))) {
    request = (await import('./pass-variables.js')).addPassedVariables(request, layers, facts.catalogue);
  }
  if (!preset?.setup) return request;
  return (await import('../home/setup/read-setup.js')).addAgentSetup(request, layers, writable);
}

async function readOwnProviders(
  { layers, providers = [] }: Configuration,
  { preset, isForAgent }: Intent,
  { environment, home }: Host,
): Promise<{ catalogue: Catalogue; values?: Record<string, string> }> {
  if (providers.length === 0) return { catalogue: catalogueOf(preset) };
  const chosen = layers.findLast(({ settings }) => settings.provider?.length)?.settings.provider ?? [];
  const exported = isForAgent && providers.find(({ name }) => chosen.includes(name));
  if (exported) {
    throw new SbxError(
      'unsupported',
      `an export cannot use your provider ${exported.name}. Choose a built-in one with --provider.`,
    );
  }
  const { extendCatalogue } = await import('../policy/own-provider.js');
  return extendCatalogue(providers, chosen, { preset, environment, home });
}

/** Throws if the agent would start while the user's set-up names a route that the run does not serve. */
async function checkRoutes(policy: Policy, intent: Intent, facts: ProviderFacts): Promise<string[]> {
  if (policy.routes.length === 0) return [];
  const { explainUnservedRoute, listRouteCautions } = await import('../policy/route-messages.js');
  const unserved = policy.routes.find(({ outcome }) => outcome === 'unserved');
  if (!unserved) return listRouteCautions(policy, facts);
  const explanation = explainUnservedRoute(unserved, facts);
  if (!intent.command || intent.isForAgent) throw new SbxError('unsupported', explanation);
  return [`no provider is open. ${explanation}`];
}

export async function registriesOf(layers: Layer[], host: Host, project: string): Promise<RegistryAccess[]> {
  const asked = new Map(
    collectSetting(layers, 'with').map(({ value, source }) => [value as RegistryName, source]),
  );
  if (asked.size === 0) return [];
  const { registryAccess } = await import('../policy/registry-access.js');
  const { readMirror } = await import('../software/mirrors.js');
  return Promise.all(
    [...asked].map(async ([name, source]) =>
      registryAccess(name, await readMirror(name, host, project), source),
    ),
  );
}
