import { SERVED_CLOUDS } from '../catalog/clouds.js';
import { chooseCloud } from './cloud-choice.js';
import { getProvider } from '../catalog/providers.js';
import type { Environment } from '../model/host.js';
import type { ProviderChoice } from '../model/policy.js';
import type { Catalogue } from '../model/provider.js';
import type { Preset } from '../preset/schema.js';
import { collectSetting, latestSetting, type Layer } from '../settings/settings.js';
import { readSecret, readVariable } from '../settings/values.js';
import { FixableError, SbxError } from '../text/errors.js';
import { table } from '../text/table.js';

export interface ProviderFacts {
  preset?: Preset;
  catalogue: Catalogue;
  layers: Layer[];
  /** The host's variables, under those that `--env` sets. */
  environment: Environment;
  /** Providers that the user has logged in to. */
  logins: string[];
  /** Set during `sbx login`. */
  signingIn?: string;
  /** For commands that work with no key, such as `shell` and `--dry-run`. */
  keyOptional?: boolean;
  sbx: string;
  /** The user's real home. */
  home: string;
}

export function withGivenValues(environment: Environment, layers: Layer[]): Environment {
  const given = collectSetting(layers, 'env').map(({ value }) => readVariable(value));
  const values = given.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]]));
  return { ...environment, ...Object.fromEntries(values) };
}

/** Providers that the options or a config file name. */
export interface AskedProviders {
  names: string[];
  /** The last layer that names any, which alone counts. */
  layerIndex: number;
}

export function findAskedProviders({ preset, layers, catalogue }: ProviderFacts): AskedProviders {
  const layerIndex = layers.findLastIndex(({ settings }) => settings.provider?.length);
  const layer = layers[layerIndex];
  // A config file's general choice serves every agent, so it counts only where the agent supports it.
  const names = [...new Set(layer?.settings.provider)].filter(
    (name) => !layer?.file || preset?.clouds?.[name] || (preset && canUseProvider(preset, name, catalogue)),
  );
  return { names, layerIndex };
}

/** One of the user's own needs a preset that can point the agent at it. */
function canUseProvider(preset: Preset, name: string, catalogue: Catalogue): boolean {
  const { like, setup } = catalogue[name] ?? {};
  return like ? preset.providers.includes(like) && setup !== undefined : preset.providers.includes(name);
}

/** `gatewayKeys` are variables that may hold a gateway's key. Only the provider's own name for a key overrules that. */
export function chooseAskedProviders(
  { names, layerIndex }: AskedProviders,
  facts: ProviderFacts,
  gatewayKeys: string[],
): ProviderChoice[] {
  const { preset, layers, signingIn, catalogue } = facts;
  if (signingIn) {
    const provider = getProvider(signingIn, catalogue);
    return [{ name: signingIn, provider, mode: 'signing-in', source: 'sbx login', chosenBy: 'login' }];
  }
  if (names.length > 1 && preset?.singleProvider) {
    throw new SbxError('bad-input', `${preset.title} takes one provider at a time. Keep one --provider.`);
  }
  const file = layers[layerIndex]?.file;
  const [source, chosenBy] = file ? ([file, 'config'] as const) : (['--provider', 'option'] as const);
  return names.map((name) => {
    const cloud =
      !preset?.providers.includes(name) && !catalogue[name]?.like && chooseCloud(name, source, preset);
    if (cloud) return { ...cloud, chosenBy };
    if (SERVED_CLOUDS.includes(name) && !catalogue[name]) {
      throw new SbxError(
        'bad-input',
        `${preset?.title ?? 'a plain command'} cannot use ${name}. Choose another provider or agent.`,
      );
    }
    const provider = getProvider(name, catalogue);
    refuseUnusableProvider(name, facts);
    const keys = preset?.logins?.[name]?.only
      ? []
      : [
          ...provider.keys,
          ...listAgentKeys(name, preset).filter((key) => !gatewayKeys.includes(key)),
          ...(provider.generalKeys ?? []),
        ];
    const credential = findCredential(name, keys, facts);
    if (!credential) throw explainMissingKey(name, keys, facts);
    return {
      name,
      provider,
      ...credential,
      source,
      chosenBy,
    };
  });
}

const listAgentKeys = (name: string, preset?: Preset): string[] => preset?.providerSetup?.[name]?.keys ?? [];

function isSet(variable: string, { environment, layers }: ProviderFacts): boolean {
  const fromCommand = collectSetting(layers, 'secret').some(
    ({ value }) => typeof value !== 'string' && value.name === variable,
  );
  return fromCommand || Boolean(environment[variable]?.trim());
}

const findUnmetRequirement = (name: string, facts: ProviderFacts): string | undefined =>
  (facts.catalogue[name]?.setup ?? facts.preset?.providerSetup?.[name])?.requires?.find(
    (variable) =>
      !isSet(variable, facts) &&
      !(latestSetting(facts.layers, 'model') && facts.preset?.model?.env?.[variable]),
  );

function refuseUnusableProvider(name: string, facts: ProviderFacts): void {
  const { preset, keyOptional } = facts;
  if (preset && !canUseProvider(preset, name, facts.catalogue)) {
    const like = facts.catalogue[name]?.like;
    throw new SbxError(
      'bad-input',
      `${preset.title} cannot use ${name}${like ? `, which is like ${like}` : ''}. Choose from: ${preset.providers.join(', ')}.`,
    );
  }
  const missing = findUnmetRequirement(name, facts);
  if (missing && !keyOptional) {
    throw new SbxError(
      'bad-input',
      `${preset?.title} needs ${missing} to use ${name}. Add ${preset?.model?.env?.[missing] ? '--model NAME, or ' : ''}--env ${missing}=VALUE.`,
    );
  }
}

/** The best way that there is to reach a provider that was asked for. */
function findCredential(
  name: string,
  keys: string[],
  facts: ProviderFacts,
): Pick<ProviderChoice, 'mode' | 'variable'> | undefined {
  const { localPort, signedWith = [], like, command } = getProvider(name, facts.catalogue);
  if (like && keys.length === 0) return { mode: 'keyless' };
  if (like && command) return { mode: 'key', variable: keys[0] };
  if (localPort) return { mode: 'local' };
  const variable = keys.find((key) => isSet(key, facts));
  if (variable) return { mode: 'key', variable };
  if (facts.logins.includes(name)) return { mode: 'login' };
  if (signedWith[0] && (isSet(signedWith[0], facts) || !facts.keyOptional)) return { mode: 'signed' };
  if (facts.preset?.logins?.[name]?.atStart) return { mode: 'signing-in' };
  return facts.keyOptional ? { mode: 'keyless' } : undefined;
}

function explainMissingKey(
  name: string,
  keys: string[],
  { preset, catalogue, sbx }: ProviderFacts,
): SbxError {
  const { title } = getProvider(name, catalogue);
  if (keys.length === 0) {
    return new SbxError(
      'bad-input',
      `${title} needs a login. Run: ${sbx} login ${preset?.name ?? 'PRESET'} --provider ${name}`,
    );
  }
  const orLogIn = preset?.logins?.[name] ? `, or run: ${sbx} login ${preset.name} --provider ${name}` : '.';
  return new SbxError('bad-input', `${title} needs a key. Set ${keys.join(' or ')}${orLogIn}`);
}

/** The variable that selects a provider by being set. */
function findSetKey(name: string, facts: ProviderFacts): string | undefined {
  const { preset, catalogue } = facts;
  if (preset?.logins?.[name]?.only) return undefined;
  // The key of one of the user's own providers goes to a vendor only when that vendor is asked for.
  const ownKeys = Object.values(catalogue).flatMap(({ like, keys }) => (like ? keys : []));
  return [...getProvider(name, catalogue).keys, ...listAgentKeys(name, preset)].find(
    (key) => isSet(key, facts) && !ownKeys.includes(key),
  );
}

/** The agent's providers for which there is a login or a key. */
export function inferProviders(preset: Preset, facts: ProviderFacts): ProviderChoice[] {
  const found = preset.providers.flatMap((name): ProviderChoice[] => {
    const provider = getProvider(name, facts.catalogue);
    const choice = { name, provider, chosenBy: 'default' } as const;
    if (facts.logins.includes(name)) return [{ ...choice, mode: 'login', source: 'stored login' }];
    const variable = findSetKey(name, facts);
    if (!variable || findUnmetRequirement(name, facts)) return [];
    return [{ ...choice, mode: 'key', variable, source: variable }];
  });
  return preset.singleProvider ? found.slice(0, 1) : found;
}

/** The provider, if any, at which the agent can sign in once it has started. */
export function chooseSignInProvider(preset: Preset, { catalogue }: ProviderFacts): ProviderChoice[] {
  const name = Object.keys(preset.logins ?? {}).find((provider) => preset.logins?.[provider]?.atStart);
  if (!name) return [];
  const provider = getProvider(name, catalogue);
  return [{ name, provider, mode: 'signing-in', source: 'no key or login yet', chosenBy: 'default' }];
}

/** Throws, unless the run can do without a provider. */
export function refuseMissingProvider(preset: Preset, facts: ProviderFacts): void {
  if (preset.providers.length === 0 || facts.keyOptional || facts.layers.some(mayBringOwnModel)) return;
  // Where there is a key, say what else its provider lacks.
  const keyed = preset.providers.find((name) => findUnmetRequirement(name, facts) && findSetKey(name, facts));
  if (keyed) refuseUnusableProvider(keyed, facts);
  throw new FixableError(
    'no-provider',
    listProviderChoices(preset, facts),
    `${preset.title} has no model provider yet.`,
  );
}

/** A grant made for this run or this agent may well be the way to a model that sbx does not know. */
export function mayBringOwnModel({ file, preset, settings }: Layer): boolean {
  const { allow = [], allowFrom = [], allowPrivate = [], hostPort = [], secret = [] } = settings;
  if (allowPrivate.length > 0 || hostPort.length > 0) return true;
  const isForAllAgents = file !== undefined && preset === undefined;
  return !isForAllAgents && [allow, allowFrom, secret].some((list) => list.length > 0);
}

function listProviderChoices(preset: Preset, { catalogue, sbx }: ProviderFacts): string {
  const own = Object.keys(catalogue).filter(
    (name) => catalogue[name]?.like && canUseProvider(preset, name, catalogue),
  );
  const rows = [...own, ...preset.providers].map((name) => {
    const { title, keys, generalKeys = [], localPort, like } = getProvider(name, catalogue);
    if (localPort || like) return [title, `add --provider ${name}`];
    if (keys.length + generalKeys.length === 0 || preset.logins?.[name]?.only) {
      return [title, `${sbx} login ${preset.name} --provider ${name}`];
    }
    const key = keys[0] ? `set ${keys[0]}` : `set ${generalKeys[0]} and add --provider ${name}`;
    return [
      title,
      preset.logins?.[name] ? `${key}, or: ${sbx} login ${preset.name} --provider ${name}` : key,
    ];
  });
  return `${preset.title} has no model provider. Choose one:\n${table(rows)}`;
}

export const secretOf = (value: NonNullable<Layer['settings']['secret']>[number]) =>
  typeof value === 'string' ? { ...readSecret(value), command: undefined } : value;
