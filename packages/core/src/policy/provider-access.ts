import type { RuleEntry } from '#egress/rules/index.js';
import type { Environment } from '../model/host.js';
import type { HomeFiles, PortGrant, ProviderChoice, SecretGrant, Variable } from '../model/policy.js';
import type { AgentSetup } from '../model/provider.js';
import { findLoopbackPort } from '../model/loopback.js';
import type { Preset } from '../preset/schema.js';
import { readRule } from '../settings/values.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { fillTemplate } from '../text/template.js';

/** What one chosen provider adds to the policy. */
export interface ProviderAccess {
  allow: RuleEntry[];
  exclude: RuleEntry[];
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

/** Whether a set-up cannot do without the name of a model. */
export const takesModel = (setup: AgentSetup = {}): boolean => JSON.stringify(setup).includes('{model}');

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
  const keyName =
    variable &&
    (findSetup(choice, preset).keyAs ??
      (provider.generalKeys?.includes(variable) ? provider.keys[0] : undefined) ??
      variable);
  const key = keyName ? `{placeholder_${keyName}}` : 'unused';
  const setup = fillTemplate(findSetup(choice, preset), { baseUrl, root, origin, region, key });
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

  const hosts = [...new Set(keyed.map(({ rule }) => hostOfRule(rule)))];
  const grant = { hosts, provider: name, source, ...(protocol === 'http:' && { overHttp: true }) };
  const secret = variable &&
    keyName && {
      ...grant,
      name: keyName,
      variable,
      ...renewBy(provider.command),
      // A preset's further variables hold tokens, which travel as Bearer.
      header: setup.keys?.includes(variable) ? undefined : provider.header,
      reason: `${provider.title}'s key`,
    };
  const headers = (provider.addedHeaders ?? []).map(({ header, prefix: before, isPublic, ...from }) => ({
    ...grant,
    name: from.variable,
    variable: from.variable,
    ...renewBy(from.command),
    header,
    always: { prefix: before, isPublic },
    reason: `${provider.title}'s ${header} header`,
  }));
  return {
    allow: [...keyed, ...ruleEntries(usesLogin ? loginRules : {}, `${name} login`)],
    exclude: ruleEntries(setup.exclude, `preset ${preset?.name}`),
    secrets: [...(secret ? [secret] : []), ...headers],
    variables: [
      ...variablesOf(setup.env, source, 'points the agent at the provider'),
      ...variablesOf(region ? { AWS_REGION: region } : {}, source, "the provider's region"),
      ...[...signedWith, ...(setup.requires ?? [])].map((passed) => ({
        name: passed,
        source,
        reason: 'needed inside',
      })),
    ],
    hostPorts: listHostPorts(choice, baseUrl, source),
    files: setup.files ?? {},
    arguments: setup.arguments ?? [],
  };
}

// A command does not say how long its answer lasts. It also runs again after a 401.
const COMMAND_LIFETIME_MS = 5 * 60_000;

const renewBy = (command?: string | string[]): Pick<SecretGrant, 'command' | 'lifetimeMs'> =>
  command ? { command, lifetimeMs: COMMAND_LIFETIME_MS } : {};

/** Clients skip the proxy for localhost, so a provider there needs a listener inside. */
function listHostPorts({ name, provider }: ProviderChoice, baseUrl: string, source: string): PortGrant[] {
  const port = provider.localPort ?? findLoopbackPort(baseUrl);
  if (!port) return [];
  const grant = { port, provider: name, source, reason: provider.title };
  const proxiedAs = new URL(baseUrl).hostname.replace(/^\[|\]$/g, '');
  return [provider.localPort ? grant : { ...grant, proxiedAs }];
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
