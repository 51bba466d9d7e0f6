import { needsLogin, PROVIDERS } from '../catalog/providers.js';
import { attempt } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { suggestion } from '../text/suggest.js';
import { credentialProblems } from './credential-problems.js';
import {
  ALLOW_RULES,
  childrenOf,
  entriesAt,
  EXCLUDE_RULES,
  mapEntriesAt,
  ruleOf,
  RUN_RULES,
  type PresetEntry,
} from './entries.js';
import type { Problem } from './format-problems.js';
import { PATH_SLOTS } from './path-slots.js';
import { DIALECT_KEYS } from './provider-schema.js';
import { whyTooWide } from './shared-hosting.js';

/** What is legal and unwise. It takes data of any shape, so that it can be reported beside a broken format. */
export const practiceProblems = (data: unknown): Problem[] =>
  [
    emptyReasons,
    wideRules,
    contradictions,
    credentialProblems,
    unlistedProviders,
    unusedDialects,
    unknownSlots,
    noPrompt,
  ].flatMap((check) => check(data));

const emptyReasons = (data: unknown): Problem[] =>
  mapEntriesAt(data, [...ALLOW_RULES, ...EXCLUDE_RULES, 'copyIn', 'readOnly', 'hostRun'])
    .filter(({ value }) => typeof value === 'string' && /^(\W+|.|(todo|tbd|fixme)\b.*|n\/a)$/i.test(value))
    .map(({ path, value }) => ({
      path,
      message: `${quoted(String(value))} is no reason. Say why it is there.`,
    }));

const rulesAt = (data: unknown, places: string[]) =>
  mapEntriesAt(data, places).flatMap((entry) => attempt(() => ({ ...entry, rule: ruleOf(entry) })) ?? []);

const wideRules = (data: unknown): Problem[] =>
  rulesAt(data, ALLOW_RULES).flatMap(({ path, rule }) => {
    const why = whyTooWide(rule.host);
    return why ? [{ path, message: `this wildcard is too broad: ${why}. Name the exact hosts.` }] : [];
  });

/** A wildcard exclusion is no contradiction: it yields to a rule that names the host. */
function contradictions(data: unknown): Problem[] {
  // A subscription's host may be excluded for the runs that do not use it.
  const isSubscription = (name: unknown): boolean =>
    Object.hasOwn(PROVIDERS, String(name)) && needsLogin(PROVIDERS[String(name)]!);
  const ofProviders = entriesAt(data, 'providers').flatMap(({ value }) => {
    if (isSubscription(value)) return [];
    const { baseUrl, hosts = [] } =
      (Object.hasOwn(PROVIDERS, String(value)) && PROVIDERS[String(value)]) || {};
    const names = [...hosts, baseUrl?.split('/')[2]];
    return names.map((name) => ({
      host: { kind: 'name', name },
      path: undefined,
      by: `the provider ${String(value)}`,
    }));
  });
  const ofRules = rulesAt(data, RUN_RULES)
    .filter(({ path }) => path[0] !== 'logins' && !isSubscription(path[1]))
    .map(({ rule, path }) => ({
      ...rule,
      by: path.slice(0, -1).join('.'),
    }));
  return rulesAt(data, ['exclude']).flatMap(({ path, rule }) => {
    const clash = [...ofProviders, ...ofRules].find(
      (needed) =>
        JSON.stringify(needed.host) === JSON.stringify(rule.host) &&
        [undefined, needed.path].includes(rule.path),
    );
    return clash
      ? [
          {
            path,
            message: `is both excluded and required by ${clash.by}. Keep one, or exclude it under dialects.all, where the chosen provider wins.`,
          },
        ]
      : [];
  });
}

function unlistedProviders(data: unknown): Problem[] {
  const listed = entriesAt(data, 'providers').map(({ value }) => value);
  // A preset that extends another may narrow the list, and inherits the rest unused.
  if ((data as { extends?: unknown }).extends) return [];
  return mapEntriesAt(data, ['vendorProviders', 'providerSetup', 'logins'])
    .filter(
      ({ path, key }) =>
        (path[0] === 'vendorProviders' || Object.hasOwn(PROVIDERS, key)) && !listed.includes(key),
    )
    .map(({ path, key }) => ({ path, message: `has no effect. Add ${key} to providers.` }));
}

/** Those that serve a provider have been written out by now. */
const unusedDialects = (data: unknown): Problem[] =>
  mapEntriesAt(data, ['dialects'])
    .filter(({ key }) => DIALECT_KEYS.includes(key))
    .map(({ path }) => ({
      path,
      message: 'has no effect. Remove it, or name it in providerSetup.PROVIDER.dialect.',
    }));

const RUN_SLOTS = [
  'home',
  'project',
  'cwd',
  'inside',
  'briefing',
  'proxy',
  'proxyPort',
  'model',
  ...PATH_SLOTS,
];
const PROVIDER_SLOTS = ['baseUrl', 'root', 'key', 'origin', 'region'];

function unknownSlots(data: unknown): Problem[] {
  const below = (entry: PresetEntry): PresetEntry[] => [entry, ...childrenOf(entry).flatMap(below)];
  const places = ['env', 'files', 'arguments'].flatMap((place) => [place, `providerSetup.*.${place}`]);
  places.push('yolo.env', 'yolo.files', 'yolo.after');
  return places.flatMap((place) =>
    entriesAt(data, place)
      .flatMap(below)
      .flatMap(({ path, key, value }) => {
        const slots = [
          ...(path[1] === 'headless' ? ['prompt'] : RUN_SLOTS),
          ...(place.startsWith('providerSetup') ? PROVIDER_SLOTS : []),
          ...(place.endsWith('files') ? ['keyTail'] : []),
        ];
        // ${NAME} is the agent's own way to name a variable.
        return [...`${key} ${typeof value === 'string' ? value : ''}`.matchAll(/(?<!\$)\{(\w+)\}/g)]
          .filter(([, slot = '']) => !slots.includes(slot))
          .map(([whole, slot = '']) => ({
            path,
            message: `${whole} is not filled in here. ${suggestion(slot, slots)}`,
          }));
      }),
  );
}

function noPrompt(data: unknown): Problem[] {
  const words = entriesAt(data, 'arguments.headless').map(({ value }) => String(value));
  if (words.length === 0 || words.some((word) => word.includes('{prompt}'))) return [];
  return [{ path: ['arguments', 'headless'], message: "has no place for the task. Add '{prompt}'." }];
}
