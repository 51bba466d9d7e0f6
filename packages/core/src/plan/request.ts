import type { Environment, Host } from '../host/host.js';
import { storedLogins } from '../home/logins.js';
import { buildPolicy } from '../policy/build.js';
import { chooseProviders, withGivenValues } from '../policy/choose-providers.js';
import type { Policy } from '../policy/policy.js';
import type { RegistryName } from '../policy/registries.js';
import { registryAccess, type RegistryAccess } from '../policy/registry-access.js';
import type { Preset } from '../preset/schema.js';
import { readConfiguration, type Configuration } from '../settings/layers.js';
import { gather, type Layer, type Settings } from '../settings/settings.js';
import { cautions } from './cautions.js';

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
  const facts = { ...intent, layers, environment, logins, sbx: host.sbx };
  const policy = buildPolicy(facts, chooseProviders(facts), await registriesOf(layers, host, project));
  const warnings = [...configuration.warnings, ...cautions(policy, layers, environment)];
  if (!intent.signingIn && !intent.command && policy.providers.some(({ mode }) => mode === 'signing-in')) {
    warnings.push(
      `there is no key or login yet. Sign in inside the agent, or run: ${host.sbx} login ${intent.preset?.name}`,
    );
  }
  return { ...intent, host, project, policy, keyEnvironment: environment, warnings };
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
