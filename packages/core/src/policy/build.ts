import type { RuleEntry } from '#egress/rules/index.js';
import { SbxError } from '../text/errors.js';
import { DEFINITIONS } from '../settings/definitions.js';
import { collectSetting, latestSetting, type Layer, type Settings } from '../settings/settings.js';
import { readDuration, readSize } from '../settings/values.js';
import { secretOf, type ProviderFacts } from './choose-providers.js';
import type { ModelAccess } from './decide-routes.js';
import { ASKED_FOR, type Policy, type PortGrant, type SecretGrant } from '../model/policy.js';
import { hostOfRule, providerAccess, ruleEntries, variablesOf } from './provider-access.js';
import { distinctPublished, splitPublished } from './published.js';
import type { RegistryAccess } from './registry-access.js';
import { secretGrants } from './secrets.js';
import { allowedVariables, quirksOf } from './variables.js';

/** Joins the preset, the providers and the user's settings into one policy. It touches nothing. */
export function buildPolicy(
  facts: ProviderFacts,
  { providers, routes }: ModelAccess,
  registries: RegistryAccess[],
): Policy {
  const { preset, layers, environment } = facts;
  const access = providers.map((choice) => providerAccess(choice, environment, preset));
  const secrets = secretGrants(
    access.flatMap((part) => part.secrets),
    layers,
  );
  const secretNames = [
    ...secrets.flatMap(({ name, variable }) => [name, variable]),
    ...routes.flatMap(({ withheld = [] }) => withheld),
  ];
  const presetSource = `preset ${preset?.name}`;
  const rules = (key: 'allow' | 'allowPrivate' | 'deny'): RuleEntry[] =>
    collectSetting(layers, key).map(({ value, source }) => ({ rule: value, source }));
  const paths = (key: 'ro' | 'rw') =>
    collectSetting(layers, key).map(({ value, source }) => ({ path: value, source, reason: ASKED_FOR }));
  const patterns = (key: 'hide' | 'reveal' | 'revealVar') =>
    layers.flatMap((layer) =>
      collectSetting([layer], key).map(({ value, source }) => ({
        pattern: value,
        source,
        isOption: !layer.file,
      })),
    );

  const allow = [
    ...access.flatMap((part) => part.allow),
    ...ruleEntries(preset?.allow, presetSource),
    ...registries.flatMap((registry) => registry.allow),
    ...rules('allow'),
    ...rules('allowPrivate').map((entry) => ({ ...entry, private: true })),
  ];
  const hostPorts = distinctPorts([
    ...access.flatMap((part) => part.hostPorts),
    ...registries.flatMap(({ name, hostPorts: local }) =>
      local.map((port) => ({ port, source: `--with ${name}`, reason: "the user's mirror" })),
    ),
    ...collectSetting(layers, 'hostPort').map(({ value, source }) => ({
      port: value,
      source,
      reason: ASKED_FOR,
    })),
    // Listed again, so that --host-port cannot take a provider's requests past the proxy, which holds its key.
    ...access.flatMap((part) => part.hostPorts).filter(({ proxiedAs }) => proxiedAs),
  ]);
  const callback = facts.signingIn ? preset?.logins?.[facts.signingIn]?.publish : undefined;
  const toPublish = collectSetting(layers, 'publish');
  const published = distinctPublished([
    ...toPublish
      .filter(({ value }) => value !== 'auto')
      .map(({ value, source }) => ({ ...splitPublished(value), source, reason: ASKED_FOR })),
    ...(callback ? [{ port: callback, source: 'sbx login', reason: "the browser's way back" }] : []),
  ]);
  refuseLoop(hostPorts, published);
  const [maxTokens, maxRequests] = [limit(layers, 'maxTokens'), limit(layers, 'maxRequests')];
  const yolo = latestSetting(layers, 'yolo') ?? false;
  const [timeout, memory] = [limit(layers, 'timeout'), limit(layers, 'memory')];

  return {
    providers,
    routes,
    network: {
      allow: [...allow, ...secretHosts(layers, allow)],
      deny: rules('deny'),
      exclude: [...ruleEntries(preset?.exclude, presetSource), ...access.flatMap((part) => part.exclude)],
    },
    noIntercept: collectSetting(layers, 'noIntercept').map(({ value }) => value),
    capture: !latestSetting(layers, 'noCapture'),
    hostPorts,
    published,
    ...(toPublish.some(({ value }) => value === 'auto') && { publishesAll: true }),
    ...chooseAsking(layers),
    registries: registries.map(({ name, opens }) => ({ name, opens })),
    secrets,
    modelKey: findModelKey(secrets, facts),
    variables: allowedVariables(
      facts,
      access.flatMap((part) => part.variables),
      routes.flatMap(({ outcome, file, variable }) => (outcome === 'overridden' && !file && variable) || []),
    ).filter(({ name }) => !secretNames.includes(name)),
    trustVariables: quirksOf(preset).flatMap((quirk) =>
      variablesOf(quirk.trustEnv, quirk.source, 'extra roots'),
    ),
    readOnly: paths('ro'),
    writable: paths('rw'),
    hide: patterns('hide'),
    reveal: patterns('reveal'),
    revealVariables: patterns('revealVar'),
    caches: collectSetting(layers, 'cache').map(({ value, source }) => ({ name: value, source })),
    nested: latestSetting(layers, 'nested') ?? false,
    home: latestSetting(layers, 'home') ?? (preset ? 'project' : 'tmp'),
    homeFiles: [
      ...quirksOf(preset),
      preset ?? {},
      ...access,
      ...registries,
      (yolo && preset?.yolo) || {},
    ].flatMap((part) => ('files' in part && part.files ? [part.files] : [])) as Policy['homeFiles'],
    providerArguments: access.flatMap((part) => part.arguments),
    git: latestSetting(layers, 'git') ?? 'read-only',
    review: latestSetting(layers, 'review') ?? false,
    backend: {
      name: latestSetting(layers, 'backend'),
      image: latestSetting(layers, 'image'),
      runtime: latestSetting(layers, 'containerRuntime'),
      rootfs: latestSetting(layers, 'rootfs'),
    },
    limits: {
      memoryBytes: memory === undefined ? undefined : readSize(memory),
      cpus: limit(layers, 'cpus'),
      pids: limit(layers, 'pids'),
    },
    yolo,
    acp: latestSetting(layers, 'acp') ?? false,
    quiet: latestSetting(layers, 'quiet') ?? false,
    ...((maxTokens ?? maxRequests) && { budget: { maxTokens, maxRequests } }),
    timeoutMs: timeout === undefined ? undefined : readDuration(timeout),
  };
}

/** The first provider's key, else a secret in one of the agent's key variables, as for a gateway. */
function findModelKey(secrets: SecretGrant[], { preset, catalogue }: ProviderFacts): string | undefined {
  const variables = (preset?.providers ?? []).flatMap((name) => [
    ...(catalogue[name]?.keys ?? []),
    preset?.providerSetup?.[name]?.keyAs,
  ]);
  return (secrets.find(({ provider }) => provider) ?? secrets.find(({ name }) => variables.includes(name)))
    ?.name;
}

/** `--secret` allows its host, but does not lift path rules that already limit it. */
function secretHosts(layers: Layer[], allow: RuleEntry[]): RuleEntry[] {
  const secrets = collectSetting(layers, 'secret').map(({ value, source }) => ({
    ...secretOf(value),
    source,
  }));
  const listed = new Set(secrets.length > 0 ? allow.map(({ rule }) => hostOfRule(rule)) : []);
  return secrets
    .filter(({ host }) => !listed.has(host))
    .map(({ name, host, source }) => ({ rule: host, source, reason: `receives ${name}` }));
}

/** A flag's value, else the strictest of the config files', so that a project cannot raise the user's limit. */
function limit<Key extends keyof Settings>(layers: Layer[], key: Key): Settings[Key] {
  const size = (value: unknown): number => DEFINITIONS[key].measure?.(String(value)) ?? 0;
  const stated = layers.map(({ settings }) => settings[key]).filter((value) => value !== undefined);
  return (
    latestSetting(
      layers.filter((layer) => !layer.file),
      key,
    ) ?? stated.sort((a, b) => size(a) - size(b))[0]
  );
}

/** The last layer that has either switch decides. */
function chooseAsking(layers: Layer[]): Pick<Policy, 'ask'> {
  const last = layers.findLast(({ settings }) => settings.ask !== undefined || settings.noAsk)?.settings;
  return last ? { ask: last.ask === true && !last.noAsk } : {};
}

const distinctPorts = (grants: PortGrant[]): PortGrant[] => [
  ...new Map(grants.map((grant) => [grant.port, grant])).values(),
];

function refuseLoop(hostPorts: PortGrant[], published: PortGrant[]): void {
  const both = published.find(({ port }) => hostPorts.some((grant) => grant.port === port));
  if (both) throw new SbxError('bad-input', `port ${both.port} is both published and a host port. Keep one.`);
}
