import type { Policy } from '#core/internal/model.js';
import { hostOfRule, takesModel } from '#core/internal/policy.js';
import { flagOf, isVariablePattern, settingKeys, type Settings } from '#core/internal/settings.js';
import { abridged } from '#core/internal/text.js';
import { parseRule, type RuleEntry } from '#egress/rules/index.js';
import type { ExportRequest } from './request.js';

export type Format = 'squid' | 'compose' | 'devcontainer';

/** The options whose whole effect is in the network rules, or that have nothing to enforce. */
const IN_RULES = [
  'provider',
  'allow',
  'deny',
  'allowFrom',
  'allowPrivate',
  'with',
  'secret',
  'gh',
  'project',
];
// An export never intercepts, captures, asks or prints a start line.
const ALWAYS_ON = ['noIntercept', 'noCapture', 'noAsk', 'quiet'];
const FILE_OPTIONS = ['ro', 'rw', 'hide', 'reveal', 'home'];
const IN_CONTAINER = [
  ...FILE_OPTIONS,
  'env',
  'image',
  'containerRuntime',
  'memory',
  'cpus',
  'pids',
  'yolo',
  'timeout',
];

/** An option that is not listed here is named as not enforced, so a new one is never dropped in silence. */
const CARRIED_OUT: Record<Format, string[]> = {
  squid: [...IN_RULES, ...ALWAYS_ON],
  compose: [...IN_RULES, ...ALWAYS_ON, ...IN_CONTAINER],
  devcontainer: [...IN_RULES, ...ALWAYS_ON, ...IN_CONTAINER, 'publish'],
};

const INSTEAD: Partial<Record<keyof Settings, string>> = {
  hostPort: "the host's loopback is out of reach. Serve it on a private address, and --allow that address",
  maxTokens: 'nothing counts the model traffic',
  maxRequests: 'nothing counts the model traffic',
  publish: 'an internal network publishes no port',
  model: "name it with the agent's own option",
  cache: 'your caches are not there',
  revealVar: 'variable files stay hidden whole',
  envFrom: 'its variables are not set. Pass each with --env',
  nested: "the engine's own rules decide about user namespaces",
  ask: 'unlisted hosts are refused without a question',
  git: 'git stays read-only',
  review: 'changes reach the project at once',
  backend: 'the engine is the one that runs the Compose file',
  rootfs: 'the root is an image. Use --image',
};

/** What a run with these options would enforce, and this export does not. */
export const gapsOf = (request: ExportRequest, format: Format): string[] => [
  ...keyGaps(request.policy),
  ...ruleGaps(request.policy),
  ...optionGaps(request, format),
  ...(format === 'devcontainer' ? portGaps(request.policy) : []),
  ...patternGaps(request, format),
];

export const needsModel = ({ policy, preset }: ExportRequest): boolean =>
  policy.providers.some(({ name }) => takesModel(preset?.providerSetup?.[name]));

const portGaps = ({ published, publishesAll }: Policy): string[] =>
  publishesAll || published.some(({ hostPort }) => hostPort)
    ? [
        "--publish HOST:INSIDE and auto: the editor chooses which ports to forward, and the host's port for each.",
      ]
    : [];

function keyGaps({ providers, secrets }: Policy): string[] {
  if (secrets.length === 0 && providers.every(({ mode }) => mode === 'local')) return [];
  const fetched = secrets.filter(({ command }) => command).map(({ variable }) => variable);
  return [
    'key injection: the agent holds the real keys and secrets, and can send them to any allowed host.',
    ...fetched.map((name) => `the command that prints ${name}: set that variable yourself.`),
  ];
}

function ruleGaps({ network: { allow, deny, exclude }, providers }: Policy): string[] {
  const hostsWithPaths = (entries: RuleEntry[]): string[] =>
    entries.filter(({ rule }) => parseRule(rule).path).map(({ rule }) => hostOfRule(rule));
  const about = (items: string[], sentence: (list: string) => string): string[] =>
    items.length > 0 ? [sentence(abridged([...new Set(items)], 8))] : [];
  return [
    ...about(hostsWithPaths(allow), (list) => `path rules: every method and path is open on ${list}.`),
    ...about(hostsWithPaths(deny), (list) => `path rules that deny: all of ${list} is refused instead.`),
    ...about(
      hostsWithPaths(exclude),
      (list) => `excluded paths on ${list}: a host that a rule names is open whole, and others are refused.`,
    ),
    ...about(
      allow.map(({ rule }) => rule).filter((rule) => parseRule(rule).protocol === 'udp'),
      (list) => `${list}: Squid carries no UDP.`,
    ),
    ...about(
      providers.filter(({ mode }) => mode === 'local').map(({ name }) => name),
      (list) => `--provider ${list}: ${INSTEAD.hostPort}.`,
    ),
    ...(allow.length > 0
      ? [
          "the TLS server name: a tunnel to an allowed host can ask for another site on that host's servers.",
          "the guard for the host's own public addresses, which Squid does not know. Add --deny ADDRESS.",
        ]
      : []),
  ];
}

function patternGaps({ layers }: ExportRequest, format: Format): string[] {
  const patterns = layers.flatMap(({ settings }) => settings.env ?? []).filter(isVariablePattern);
  return format === 'squid'
    ? []
    : patterns.map((pattern) => `--env '${pattern}': name each variable instead.`);
}

function optionGaps(request: ExportRequest, format: Format): string[] {
  const { layers, policy } = request;
  const isOn = (key: keyof Settings): boolean => {
    if (key === 'model' && format !== 'squid' && needsModel(request)) return false;
    if (key === 'git') return policy.git !== 'read-only';
    if (key === 'hostPort') return policy.hostPorts.some(({ provider }) => provider === undefined);
    return layers.some(({ settings }) => [settings[key] ?? []].flat().some(Boolean));
  };
  const dropped = settingKeys().filter((key) => !CARRIED_OUT[format].includes(key) && isOn(key));
  if (format !== 'squid') {
    return dropped.map((key) => `${flagOf(key)}: ${INSTEAD[key] ?? 'it has no effect'}.`);
  }
  const options = dropped.length > 0 ? ` (${dropped.map(flagOf).join(', ')})` : '';
  return [`all but the network rules${options}. Something else must keep the agent from going around Squid.`];
}
