import { SbxError } from '../errors.js';
import type { Environment } from '../host/host.js';
import type { Preset } from '../preset/schema.js';
import { gather, type Layer } from '../settings/settings.js';
import { readSecret, readVariable } from '../settings/values.js';
import { table } from '../text/table.js';
import type { ProviderChoice } from './policy.js';
import { PROVIDERS, type Provider } from './providers.js';

export interface ProviderFacts {
  preset?: Preset;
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
}

export const providerOf = (name: string): Provider => PROVIDERS[name] as Provider;

export function withGivenValues(environment: Environment, layers: Layer[]): Environment {
  const given = gather(layers, 'env').map(({ value }) => readVariable(value));
  const values = given.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]]));
  return { ...environment, ...Object.fromEntries(values) };
}

/** The providers of a run: those asked for, else those with a key or a login. */
export function chooseProviders(facts: ProviderFacts): ProviderChoice[] {
  const { preset, layers, signingIn } = facts;
  if (signingIn) return [{ name: signingIn, mode: 'signing-in', source: 'sbx login' }];
  const asked = gather(layers.filter((layer) => layer.settings.provider?.length).slice(-1), 'provider');
  // A config file's general choice serves every agent, so it counts only where the agent supports it.
  const usable = asked.filter(
    ({ value, source }) => source === '--provider' || preset?.providers.includes(value),
  );
  const unique = [...new Map(usable.map((entry) => [entry.value, entry])).values()];
  if (unique.length > 1 && preset?.singleProvider) {
    throw new SbxError('bad-input', `${preset.title} takes one provider at a time. Keep one --provider.`);
  }
  if (unique.length > 0) return unique.map(({ value, source }) => askedFor(value, source, facts));
  return preset ? inferred(preset, facts) : [];
}

const ownKeys = (name: string, preset?: Preset): string[] => [
  ...providerOf(name).keys,
  ...(preset?.providerSetup?.[name]?.keys ?? []),
];

function isSet(variable: string, { environment, layers }: ProviderFacts): boolean {
  const fromCommand = gather(layers, 'secret').some(
    ({ value }) => typeof value !== 'string' && value.name === variable,
  );
  return fromCommand || Boolean(environment[variable]?.trim());
}

const unmet = (name: string, facts: ProviderFacts): string | undefined =>
  facts.preset?.providerSetup?.[name]?.requires?.find((variable) => !isSet(variable, facts));

function askedFor(name: string, source: string, facts: ProviderFacts): ProviderChoice {
  const { preset, keyOptional } = facts;
  const { title, generalKeys = [], signedWith = [], localPort } = providerOf(name);
  if (preset && !preset.providers.includes(name)) {
    throw new SbxError(
      'bad-input',
      `${preset.title} cannot use ${name}. Choose from: ${preset.providers.join(', ')}.`,
    );
  }
  const missing = unmet(name, facts);
  if (missing && !keyOptional) {
    throw new SbxError(
      'bad-input',
      `${preset?.title} needs ${missing} to use ${name}. Add --env ${missing}=VALUE.`,
    );
  }
  if (localPort) return { name, mode: 'local', source };
  const keys = [...ownKeys(name, preset), ...generalKeys];
  const variable = keys.find((key) => isSet(key, facts));
  if (variable) return { name, mode: 'key', variable, source };
  if (facts.logins.includes(name)) return { name, mode: 'login', source };
  if (signedWith[0] && isSet(signedWith[0], facts)) return { name, mode: 'signed', source };
  if (preset?.logins?.[name]?.atStart) return { name, mode: 'signing-in', source };
  if (keyOptional) return { name, mode: 'keyless', source };
  const orLogIn = preset?.logins?.[name]
    ? `, or run: ${facts.sbx} login ${preset.name} --provider ${name}`
    : '.';
  throw new SbxError('bad-input', `${title} needs a key. Set ${keys.join(' or ')}${orLogIn}`);
}

function inferred(preset: Preset, facts: ProviderFacts): ProviderChoice[] {
  const found = preset.providers.flatMap((name): ProviderChoice[] => {
    if (facts.logins.includes(name)) return [{ name, mode: 'login', source: 'stored login' }];
    const variable = ownKeys(name, preset).find((key) => isSet(key, facts));
    return variable && !unmet(name, facts) ? [{ name, mode: 'key', variable, source: variable }] : [];
  });
  if (found.length > 0) return preset.singleProvider ? found.slice(0, 1) : found;
  const name = Object.keys(preset.logins ?? {}).find((provider) => preset.logins?.[provider]?.atStart);
  if (name) return [{ name, mode: 'signing-in', source: 'no key or login yet' }];
  if (facts.keyOptional || bringsOwnModel(facts.layers)) return [];
  throw new SbxError('no-provider', choices(preset, facts.sbx));
}

/** A grant made for this run or this agent may well be the way to a model that sbx does not know. */
const bringsOwnModel = (layers: Layer[]): boolean =>
  layers.some(
    ({
      file,
      preset,
      settings: { allow = [], allowFrom = [], allowPrivate = [], hostPort = [], secret = [] },
    }) =>
      [allowPrivate, hostPort, ...(file && !preset ? [] : [allow, allowFrom, secret])].some(
        (list) => list.length > 0,
      ),
  );

function choices(preset: Preset, sbx: string): string {
  const rows = preset.providers.map((name) => {
    const { title, keys, generalKeys = [], localPort } = providerOf(name);
    if (localPort) return [title, `add --provider ${name}`];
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
