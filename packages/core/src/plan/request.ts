import { SbxError } from '../errors.js';
import type { Environment, Host } from '../host/host.js';
import { storedLogins } from '../home/logins.js';
import { buildPolicy } from '../policy/build.js';
import { withGivenValues, type ProviderFacts } from '../policy/choose-providers.js';
import { decideModelAccess } from '../policy/decide-routes.js';
import { detectRoutes } from '../policy/detect-routes.js';
import type { Policy } from '../policy/policy.js';
import { PROVIDERS } from '../policy/providers.js';
import type { RegistryName } from '../policy/registries.js';
import { registryAccess, type RegistryAccess } from '../policy/registry-access.js';
import type { Preset } from '../preset/schema.js';
import { readConfiguration, type Configuration } from '../settings/layers.js';
import { gather, type Layer, type Settings } from '../settings/settings.js';
import { cautions } from './cautions.js';
import { readAgentSettings } from './read-agent-settings.js';

export interface Intent {
  preset?: Preset;
  /** What to run. Without it the preset's agent runs, and if it is empty the user's shell. */
  command?: string[];
  /** Arguments for the agent or the command. */
  args: string[];
  /** The provider to log in to. */
  signingIn?: string;
  /** Go on without a key, for a shell or a look at the plan. */
  keyOptional?: boolean;
  /** The policy is for the agent although `command` is set, as in an export. */
  isForAgent?: boolean;
  /** Work of sbx's own, which may use sbx's folders and is not listed among the user's runs. */
  isChore?: boolean;
}

/** An intent with its configuration read and its policy decided. */
export interface Request extends Intent {
  host: Host;
  project: string;
  policy: Policy;
  /** Where keys are read from: the host's variables, under those that `--env` sets. */
  keyEnvironment: Environment;
  warnings: string[];
}

export async function resolveRequest(intent: Intent, flags: Settings, host: Host): Promise<Request> {
  return decide(intent, await readConfiguration(flags, host, intent.preset), host);
}

export async function decide(intent: Intent, configuration: Configuration, host: Host): Promise<Request> {
  const { project, layers } = configuration;
  const environment = withGivenValues(host.environment, layers);
  const logins = intent.preset ? storedLogins(intent.preset, host) : [];
  const facts = {
    ...intent,
    catalogue: PROVIDERS,
    layers,
    environment,
    logins,
    sbx: host.sbx,
    home: host.home,
  };
  const writable = [project, host.folders.state, ...gather(layers, 'rw').map(({ value }) => value)];
  const settings = await readAgentSettings(intent.preset?.routes ?? {}, host, writable);
  const access = decideModelAccess(facts, detectRoutes({ ...facts, settings }));
  const policy = buildPolicy(facts, access, await registriesOf(layers, host, project));
  const warnings = [
    ...configuration.warnings,
    ...(await checkRoutes(policy, intent, facts)),
    ...cautions(policy, layers, environment),
  ];
  if (!intent.signingIn && !intent.command && policy.providers.some(({ mode }) => mode === 'signing-in')) {
    warnings.push(
      `there is no key or login yet. Sign in inside the agent, or run: ${host.sbx} login ${intent.preset?.name}`,
    );
  }
  return { ...intent, host, project, policy, keyEnvironment: environment, warnings };
}

/** Throws if the agent would start while the user's set-up names a route that the run does not serve. */
async function checkRoutes(policy: Policy, intent: Intent, facts: ProviderFacts): Promise<string[]> {
  if (policy.routes.length === 0) return [];
  const { explainUnservedRoute, listRouteCautions } = await import('./route-messages.js');
  const unserved = policy.routes.find(({ outcome }) => outcome === 'unserved');
  if (!unserved) return listRouteCautions(policy, facts);
  const explanation = explainUnservedRoute(unserved, facts);
  if (!intent.command || intent.isForAgent) throw new SbxError('unsupported', explanation);
  return [`no provider is open. ${explanation}`];
}

export async function registriesOf(layers: Layer[], host: Host, project: string): Promise<RegistryAccess[]> {
  const asked = new Map(gather(layers, 'with').map(({ value, source }) => [value as RegistryName, source]));
  if (asked.size === 0) return [];
  const { readMirror } = await import('../host/mirrors.js');
  return Promise.all(
    [...asked].map(async ([name, source]) =>
      registryAccess(name, await readMirror(name, host, project), source),
    ),
  );
}
