import type { Host } from '#core/internal/model.js';
import { PROVIDERS } from '#core/internal/policy.js';
import {
  DEFINITIONS,
  readSize,
  readVariable,
  ruleListLayers,
  type Settings,
} from '#core/internal/settings.js';
import { quoted } from '#core/internal/text.js';
import { looksSecret } from '../looks-secret.js';

/** The options of `run` that mean the same in a pod. Any other is refused, so a new one is never dropped in silence. */
// prettier-ignore
export const POD_OPTIONS: (keyof Settings)[] = [
  'provider', 'model', 'allow', 'deny', 'allowFrom', 'allowPrivate', 'with', 'noCapture',
  'hide', 'reveal', 'revealVar', 'env', 'secret', 'noIntercept', 'nested',
  'memory', 'cpus', 'pids', 'yolo', 'timeout', 'maxTokens', 'maxRequests',
];

const LEAST = { memory: '256M', pids: 64 };

const NO_FILES = 'a pod has none of your files. Put them in the repository or the image';
const INSTEAD: Partial<Record<keyof Settings, string>> = {
  ro: NO_FILES,
  rw: NO_FILES,
  cache: 'a pod has none of your caches. Allow a registry, as in "with: npm"',
  conversations: 'a pod has none of your conversations. Remove it',
  envFrom: 'put its variables in the --key-secret, and name each with env',
  hostPort: "a pod cannot reach this machine's loopback. Use allowPrivate for a service in the cluster",
  gh: 'a pod has no login of yours. Use "secret: GH_TOKEN@api.github.com", with that variable in the --key-secret',
  image: 'all pods share one image. Give its base with --image',
};

/** The first of these options that a pod cannot carry out, and what to do. */
export function findUnusable(settings: Settings): { key: string; problem: string } | undefined {
  for (const [key, value] of Object.entries(settings) as [keyof Settings, unknown][]) {
    if (POD_OPTIONS.includes(key) || ![value].flat().some(Boolean)) continue;
    return { key, problem: INSTEAD[key] ?? 'it has no meaning in a pod. Remove it' };
  }
  if (settings.memory && readSize(settings.memory) < readSize(LEAST.memory)) {
    return { key: 'memory', problem: `in a pod it counts sbx too. Give at least ${LEAST.memory}` };
  }
  if (settings.pids && settings.pids < LEAST.pids) {
    return { key: 'pids', problem: `in a pod it counts sbx too. Give at least ${LEAST.pids}` };
  }
  if (settings.secret?.some((entry) => typeof entry !== 'string')) {
    const problem = 'a pod runs no command for a secret. Write NAME@HOST, and put NAME in the --key-secret';
    return { key: 'secret', problem };
  }
  const absent = settings.provider?.find((name) => !isHostedBuiltIn(name));
  if (!absent) return undefined;
  const problem = `${quoted(absent)} is not a built-in, hosted provider. For a gateway, put its base URL's variable in the --key-secret`;
  return { key: 'provider', problem };
}

const isHostedBuiltIn = (name: string): boolean =>
  DEFINITIONS.provider.choices?.includes(name) === true && PROVIDERS[name]?.localPort === undefined;

/** The settings that sbx gets in the pod: no path, no secret, and no limit that the pod itself enforces. */
export function toPodSettings(settings: Settings, withheld: Set<string>, host: Host): Settings {
  const kept = POD_OPTIONS.filter(
    (key) => key in settings && !['allowFrom', 'memory', 'cpus', 'pids'].includes(key),
  );
  const listed = ruleListLayers([{ settings }]).flatMap((layer) => layer.settings.allow ?? []);
  const env = settings.env?.map((entry) => {
    const { name, value } = readVariable(entry);
    if (value === undefined || !looksSecret(name, value, host)) return entry;
    withheld.add(name);
    return name;
  });
  return {
    ...Object.fromEntries(kept.map((key) => [key, settings[key]])),
    ...(env && { env }),
    ...(listed.length > 0 && { allow: [...listed, ...(settings.allow ?? [])] }),
  };
}
