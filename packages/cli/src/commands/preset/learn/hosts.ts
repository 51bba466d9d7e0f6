import type { Decision } from '@sbx/egress';
import { PROVIDERS } from '#core/internal/policy.js';
import { findProject } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { bundledPresets } from '#core/internal/preset.js';
import { readMirror } from '#core/internal/software.js';
import { compilePolicy } from '#egress/rules/index.js';

/** The hosts that an agent tried, by what a preset would do with each. */
export interface Hosts {
  providers: string[];
  /** By rule, with the reason. */
  allow: Record<string, string>;
  exclude: Record<string, string>;
  /** Refused and not recognised, with what is known of each. */
  undecided: Record<string, string>;
  /** Looked up by the agent itself, so not sent to the proxy. */
  direct: string[];
  triedRegistry: boolean;
}

const TELEMETRY_LABEL =
  /(^|[.-])(telemetry|analytics|metrics|statsig|sentry|posthog|otlp|otel|crash(es|reports?)?)[.-]/;
const TELEMETRY_VENDOR =
  /(^|[.-])(datadoghq\.(com|eu)|segment\.(io|com)|mixpanel\.com|amplitude\.com|honeycomb\.io|launchdarkly\.com|bugsnag\.com|applicationinsights\.azure\.com|events\.data\.microsoft\.com)$/;

export async function classifyHosts(decisions: Decision[], host: Host): Promise<Hosts> {
  const hosts: Hosts = {
    providers: [],
    allow: {},
    exclude: {},
    undecided: {},
    direct: [],
    triedRegistry: false,
  };
  const tried = decisions.filter((decision) => decision.host);
  const registry = tried.length > 0 ? await npmRegistry(host) : undefined;
  const knownTelemetry = telemetryOfBundledPresets();
  for (const decision of tried) {
    const { host: name, action, protocol, reason } = decision;
    const rule = ruleFor(decision);
    const provider = providerAt(decision);
    const telemetry =
      TELEMETRY_LABEL.test(name) || TELEMETRY_VENDOR.test(name) ? 'telemetry' : knownTelemetry(name);
    if (name === registry) hosts.triedRegistry = true;
    else if (reason === 'path-not-listed') {
      hosts.undecided[`${decision.method} ${rule}${decision.path}`] = 'a refused path';
    } else if (provider) hosts.providers.push(provider);
    else if (telemetry) hosts.exclude[name] = telemetry;
    else if (action !== 'deny') hosts.allow[rule] = 'used while learning; say here what for';
    else hosts.undecided[rule] = `refused (${reason})`;
    if (protocol === 'dns' && name !== registry) hosts.direct.push(name);
  }
  return { ...hosts, providers: [...new Set(hosts.providers)], direct: [...new Set(hosts.direct)] };
}

function ruleFor({ protocol, host, port }: Decision): string {
  const name = host.includes(':') ? `[${host}]` : host;
  if (protocol === 'udp') return `udp://${name}:${port}`;
  return [0, 443].includes(port) ? name : `${name}:${port}`;
}

const providerAt = ({ host, port }: Decision): string | undefined =>
  Object.entries(PROVIDERS).find(([, { baseUrl, hosts = [], localPort }]) =>
    localPort
      ? port === localPort && ['127.0.0.1', 'localhost'].includes(host)
      : [baseUrl.split('/')[2], ...hosts].includes(host.replace(/\.[a-z]+(-[a-z]+)+-\d\./, '.{region}.')),
  )?.[0];

/** What other presets exclude as telemetry. Their other exclusions may be just what this agent needs. */
function telemetryOfBundledPresets(): (host: string) => string | undefined {
  const exclude = bundledPresets()
    .flatMap(({ preset }) => Object.entries(preset.exclude ?? {}))
    .filter(([rule, reason]) => !rule.includes('/') && /telemetry|metrics|statistics/.test(reason))
    .map(([rule, reason]) => ({ rule, reason, source: 'preset' }));
  const { decide } = compilePolicy({ allow: [], deny: [], exclude });
  return (host) => decide({ protocol: 'tcp', host, port: 443 }).entry?.reason;
}

/** It differs from user to user, so it must not end up in a preset. */
async function npmRegistry(host: Host): Promise<string | undefined> {
  const { main } = await readMirror('npm', host, findProject(host)).catch(() => ({ main: undefined }));
  return main && new URL(main).hostname;
}
