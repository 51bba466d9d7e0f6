import type { RuleEntry } from '#egress/rules/index.js';
import type { Environment } from '../model/host.js';
import type { HomeFiles, PortGrant, ProviderChoice, SecretGrant, Variable } from '../model/policy.js';
import type { AgentSetup } from '../model/provider.js';
import type { Preset } from '../preset/schema.js';
import { readRule } from '../settings/values.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { fillTemplate } from '../text/template.js';

/** What one chosen provider adds to the policy. */
export interface ProviderAccess {
  allow: RuleEntry[];
  secrets: Omit<SecretGrant, 'inside'>[];
  variables: Variable[];
  hostPorts: PortGrant[];
  files: HomeFiles;
  arguments: string[];
}

export const ruleEntries = (rules: Record<string, string> | undefined, source: string): RuleEntry[] =>
  Object.entries(rules ?? {}).map(([rule, reason]) => ({ rule: readRule(rule).text, source, reason }));

export const variablesOf = (
  env: Record<string, string> | undefined,
  source: string,
  reason: string,
): Variable[] => Object.entries(env ?? {}).map(([name, value]) => ({ name, value, source, reason }));

/** The host of a rule, without its methods and path. */
export function hostOfRule(text: string): string {
  const rule = readRule(text);
  return rule.path ? text.slice(text.indexOf(' ') + 1, -rule.path.length) : rule.text;
}

/** A provider that was resolved from a route or a config entry brings its own set-up. */
export const findSetup = ({ name, provider }: ProviderChoice, preset?: Preset): AgentSetup =>
  provider.setup ?? preset?.providerSetup?.[name] ?? {};

export function providerAccess(
  choice: ProviderChoice,
  environment: Environment,
  preset?: Preset,
): ProviderAccess {
  const { name, provider, mode, variable } = choice;
  const source = `provider ${name}`;
  const region = provider.baseUrl.includes('{region}') ? readRegion(environment) : undefined;
  const baseUrl = fillTemplate(provider.baseUrl, { region });
  const { origin, host: authority, protocol, port } = new URL(baseUrl);
  const host = protocol === 'http:' && !port ? `${authority}:80` : authority;
  const root = baseUrl.replace(/\/v1(beta)?$/, '');
  const setup = fillTemplate(findSetup(choice, preset), { baseUrl, root, origin, region });
  const login = preset?.logins?.[name];
  const prefix = baseUrl.slice(origin.length);

  const modelRules = [...(provider.hosts ?? []), host].flatMap((modelHost) =>
    provider.paths.map((path) => [path.replace(' ', ` ${modelHost}${prefix}`), `${provider.title}'s models`]),
  );
  const keyed = [
    ...ruleEntries(Object.fromEntries(modelRules), source).map((entry) =>
      provider.mayBePrivate ? { ...entry, private: true } : entry,
    ),
    ...ruleEntries(setup.allow, source),
  ];
  const loginRules = { ...(mode === 'signing-in' && login?.allow), ...login?.refresh };
  const usesLogin = mode === 'login' || mode === 'signing-in';
  const signedWith = mode === 'signed' ? (provider.signedWith ?? []) : [];

  const secret = variable && {
    name:
      setup.keyAs ?? (provider.generalKeys?.includes(variable) ? provider.keys[0] : undefined) ?? variable,
    variable,
    ...(provider.command && { command: provider.command }),
    hosts: [...new Set(keyed.map(({ rule }) => hostOfRule(rule)))],
    // A preset's further variables hold tokens, which travel as Bearer.
    header: setup.keys?.includes(variable) ? undefined : provider.header,
    provider: name,
    source,
    reason: `${provider.title}'s key`,
  };
  return {
    allow: [...keyed, ...ruleEntries(usesLogin ? loginRules : {}, `${name} login`)],
    secrets: secret ? [secret] : [],
    variables: [
      ...variablesOf(setup.env, source, 'points the agent at the provider'),
      ...variablesOf(region ? { AWS_REGION: region } : {}, source, "the provider's region"),
      ...[...signedWith, ...(setup.requires ?? [])].map((passed) => ({
        name: passed,
        source,
        reason: 'needed inside',
      })),
    ],
    hostPorts: provider.localPort
      ? [{ port: provider.localPort, provider: name, source, reason: provider.title }]
      : [],
    files: setup.files ?? {},
    arguments: setup.arguments ?? [],
  };
}

function readRegion(environment: Environment): string {
  const region = environment.AWS_REGION || environment.AWS_DEFAULT_REGION || 'us-east-1';
  // The region becomes part of the host that receives the key.
  if (/^[a-z]{2,4}(-[a-z]+){1,2}-\d$/.test(region)) return region;
  throw new SbxError(
    'bad-input',
    `AWS_REGION is ${quoted(region)}, which is no region. Write one like eu-west-1.`,
  );
}
