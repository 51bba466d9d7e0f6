import type { RuleEntry } from '@sbx/egress';
import type { Plan } from '../model/plan.js';
import { shellWord } from '../text/printable.js';
import { table } from '../text/table.js';

export function describePlan(plan: Plan): string {
  const { policy, mounts, variables } = plan;
  const rules = (verb: string, entries: RuleEntry[]): string[][] =>
    entries.map((entry) => [
      entry.private ? 'allow private' : verb,
      entry.rule,
      entry.source,
      entry.reason ?? '',
    ]);
  const system = mounts.filter(({ role }) => role === 'system');
  const usr = system.find(({ path }) => path === '/usr');
  const sections: [string, string[][]][] = [
    ['Command', [[plan.command.map(shellWord).join(' ')]]],
    [
      'Network (all else is refused)',
      [
        ...rules('allow', policy.network.allow),
        ...rules('deny', policy.network.deny),
        ...rules('exclude', policy.network.exclude),
        ...policy.hostPorts.map(({ port, source, reason }) => ['host port', String(port), source, reason]),
        ...policy.published.map(({ port, hostPort, source, reason }) => [
          'publish',
          hostPort ? `${hostPort}:${port}` : String(port),
          source,
          reason,
        ]),
        ...(policy.publishesAll ? [['publish', 'auto', '', 'each server inside, on a random port']] : []),
      ],
    ],
    [
      'Keys',
      policy.secrets.map(({ name, hosts, inside }) => [
        name,
        inside ? 'real value inside' : 'placeholder inside',
        `sent to ${hosts.join(', ')}`,
      ]),
    ],
    [
      'Files (nothing else exists inside)',
      [
        ...(usr
          ? [
              [
                'read-only',
                `${usr.from ?? usr.path} and ${system.length - 1} system paths`,
                usr.source,
                'listed by --json',
              ],
            ]
          : []),
        ...mounts
          .filter(({ role }) => role !== 'system')
          .map(({ kind, path, source, reason }) => [kind, path, source, reason]),
      ],
    ],
    [
      'Variables',
      variables.map(({ name, value, source }) => [source, value === undefined ? name : `${name}=${value}`]),
    ],
  ];
  return sections.map(([title, rows]) => `${title}\n${table(rows, '  ') || '  none'}`).join('\n\n');
}
