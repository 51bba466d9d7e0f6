import { basename, dirname } from 'node:path';
import type { HostRunChange, SetAside } from '../model/host-run.js';
import { isWithin } from '../model/paths.js';
import type { Plan } from '../model/plan.js';
import type { Refusal } from '../model/result.js';
import { allowedHosts } from '../plan/briefing.js';
import type { UnseenReport } from '../state/unseen-reports.js';
import { listBrokeredLogins } from '../policy/brokered-logins.js';
import type { Preset } from '../preset/schema.js';
import { abridged, counted, printable, shellWord } from '../text/printable.js';
import { fitLine, type Spellings } from './fit-line.js';

const MAX_LISTED = 20;

/** The one line at the start: the agent, what it reaches, and what is protected. With `width`, it is shortened to fit. */
export function startLine(plan: Plan, preset?: Preset, width = Infinity): string {
  const { agent, backend, policy, mounts, project, home } = plan;
  const count = (role: string): number =>
    mounts.filter((mount) => mount.role === role && isWithin(mount.path, project)).length;
  const hosts = allowedHosts(policy);
  const shownProject = isWithin(project, home.path) ? `~${project.slice(home.path.length)}` : project;
  const title = agent?.title ?? plan.command[0] ?? '';
  const reaches = `reaches ${abridged(hosts, 4)}`;
  const fewHosts = `reaches ${hosts[0]}${hosts.length > 1 ? ` +${hosts.length - 1}` : ''}`;
  const ports = policy.published.map(({ port, hostPort }) =>
    hostPort ? `${port} at localhost:${hostPort}` : `localhost:${port}`,
  );
  const secrets = `${counted(count('secret'), 'secret')} hidden`;
  const facts: (Spellings | false)[] = [
    [
      `${[title, agent?.version].filter(Boolean).join(' ')} in ${shownProject}`,
      `${title} in ${shownProject}`,
      `${title} in ${basename(project)}`,
      basename(title),
    ],
    Boolean(backend.image) && [`on ${backend.name} (${backend.image})`, `on ${backend.name}`],
    hosts.length > 0
      ? [reaches, fewHosts, fewHosts, fewHosts, `reaches ${counted(hosts.length, 'host')}`]
      : ['no network'],
    ...credentials(plan, preset),
    Boolean(plan.review) && [
      `changes held for review${plan.review === 'copy' ? ' (in a copy)' : ''}`,
      'held for review',
    ],
    describeGit(plan),
    count('secret') > 0 && [secrets, secrets, secrets, ''],
    count('host-run') > 0 && [`${counted(count('host-run'), 'host-run file')} read-only`, ''],
    ports.length > 0 && [`publishes ${ports.join(', ')}`, `publishes ${abridged(ports, 2)}`],
    Boolean(policy.publishesAll) && ['publishes every server'],
    ['home private', 'home private', ''],
  ];
  return fitLine(
    facts.filter((fact) => fact !== false).map((fact) => fact.map(printable)),
    width,
  );
}

function describeGit({ commit, repositories, policy }: Plan): Spellings | false {
  if (commit) return [`may commit${policy.git === 'push' ? ' and push' : ''}`];
  const hint = policy.git === 'read-only' ? ' (to commit: --git commit)' : '';
  return repositories.length > 0 && [`git read-only${hint}`, 'git read-only'];
}

function credentials({ policy }: Plan, preset?: Preset): Spellings[] {
  const { secrets } = policy;
  const brokered = listBrokeredLogins(policy, preset).map(({ provider }) => provider);
  const providers = policy.providers.filter(({ name }) => !brokered.includes(name));
  const inside = [
    ...secrets.filter((secret) => secret.inside).map(({ name }) => name),
    ...providers
      .filter(({ mode }) => mode === 'login' || mode === 'signed')
      .map(({ name }) => `${name} login`),
  ];
  return [
    ...(secrets.some((secret) => !secret.inside) ? [['key kept outside']] : []),
    ...(brokered.length > 0 ? [['login kept outside']] : []),
    ...(providers.some(({ mode }) => mode === 'signing-in')
      ? [
          [
            'login hosts open; a credential is inside once you sign in',
            'credential is inside once you sign in',
          ],
        ]
      : []),
    ...(inside.length > 0
      ? [[`credential is inside (${inside.join(', ')})`, `credential is inside (${abridged(inside, 1)})`]]
      : []),
  ];
}

const headline = ({ action, target, why, count }: Refusal): string =>
  `${action === 'deny' ? 'refused' : 'could not reach'} ${printable(target)}${count > 1 ? ` (${count} times)` : ''}. ${printable(why)}`;

/** A refusal as it happens, with the command that lifts it. */
export function refusalNow(refusal: Refusal, sbx: string): string {
  const { fix } = refusal;
  const command =
    fix && `${sbx} allow ${fix.option === 'allow-private' ? '--private ' : ''}${shellWord(fix.rule)}`;
  return headline(refusal) + (command ? `\nTo allow it now: ${command}` : '');
}

/** At exit: each refusal with the option that allows it. Those that were shown already need only the option. */
export function refusalReport(refusals: Refusal[], wereShown: boolean, sbx: string): string[] {
  const optionOf = ({ fix }: Refusal): string[] => (fix ? [`--${fix.option} ${shellWord(fix.rule)}`] : []);
  const listed = refusals.slice(0, MAX_LISTED);
  const rest = refusals.length > listed.length ? [`more were refused. To see all: ${sbx} log --denied`] : [];
  if (!wereShown) {
    return [
      ...listed.map((refusal) =>
        [headline(refusal), ...optionOf(refusal).map((option) => `To allow it: ${option}`)].join('\n'),
      ),
      ...rest,
    ];
  }
  const options = [...new Set(listed.flatMap(optionOf))];
  return [...(options.length > 0 ? [`to allow what was refused: ${options.join(' ')}`] : []), ...rest];
}

function restoreCommand({ path, keptAt, isLinkRestored }: SetAside): string {
  const move = `mv ${shellWord(keptAt)} ${shellWord(path)}`;
  // `mv` would follow a link to a folder, and put the file in there.
  return isLinkRestored ? `rm ${shellWord(path)} && ${move}` : move;
}

export const exitChangeReport = (changes: HostRunChange[]): string =>
  changeReport(changes, 'look at these before your tools run them:');

export function unseenChangeReport({ project, changes, wasKilled }: UnseenReport): string {
  const what = wasKilled ? 'was killed. Since it started' : 'ended, and its report was not shown';
  return changeReport(changes, `a run in ${printable(project)} ${what}:`);
}

function changeReport(changes: HostRunChange[], heading: string): string {
  const urgentFirst = [...changes].sort((a, b) => b.setAside.length - a.setAside.length);
  const lines = urgentFirst.flatMap(({ path, change, why, setAside, failure }) => [
    `${change.padEnd(7)} ${printable(path)}: ${printable(why)}`,
    ...setAside.map((moved) => `        set aside. To restore it: ${restoreCommand(moved)}`),
    ...(failure
      ? [
          `        NOT set aside (${printable(failure)}). Check it before you run anything in ${printable(dirname(path))}.`,
        ]
      : []),
  ]);
  return [heading, ...lines].join('\n');
}
