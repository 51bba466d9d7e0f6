import type { Command } from 'commander';
import { addSettings, examples, print, printJson, say, settingsOf } from '#core/internal/command.js';
import { expandPath, lstat, realPath } from '#core/internal/host.js';
import { previewPlan, resolveRequest, type RunState } from '#core/internal/launch.js';
import {
  ancestors,
  isProtection,
  isWithin,
  pinnedFolders,
  type Host,
  type Mount,
} from '#core/internal/model.js';
import { findPreset } from '#core/internal/preset.js';
import { askRun, loggedRuns, runFolderOf } from '#core/internal/state.js';
import { printable, shellWord } from '#core/internal/text.js';
import { compilePolicy, explain, parseTarget } from '#egress/rules/index.js';
import { asAction, type Invocation } from './invocation.js';
import { pickRun, runsHere } from './running.js';

interface Options {
  preset?: string;
  run?: string;
  json?: boolean;
}

interface Answer {
  target: string;
  verdict: string;
  reason: string;
  rule?: string;
  source?: string;
  explanation: string;
  fix?: string;
}

export function defineWhy(command: Command): void {
  addSettings(command)
    .option('--preset <name>', 'answer for a run of this preset')
    .option('--run <id>', 'answer for this running sandbox')
    .option('--json', 'as JSON')
    .addHelpText(
      'after',
      examples([
        ['sbx why example.com', 'for the running sandbox, else for your config'],
        ["sbx why 'POST https://api.openai.com/v1/files' crush", "for a preset's run"],
        ['sbx why .env', 'hidden, read-only or writable?'],
      ]),
    )
    .action(asAction(why));
}

/** Answers from the rules alone: it looks nothing up and connects nowhere. */
async function why(invocation: Invocation<Options>): Promise<void> {
  const { args, options, host } = invocation;
  const [target = ''] = args;
  const isPath =
    /^[./~]/.test(target) ||
    (!target.includes('://') && lstat(expandPath(target, host.cwd, host.home)) !== undefined);
  const { state, about } = await readState(invocation, isPath);
  const answer = isPath ? explainPath(target, state.mounts, host) : explainTarget(target, state);
  if (options.json) return printJson(answer);
  const lines = [
    `${answer.target}: ${answer.verdict}. ${answer.explanation}`,
    ...(answer.fix ? [`To change that: ${answer.fix}`] : []),
    `(${about})`,
  ];
  print(lines.map(printable).join('\n'));
}

type State = Pick<RunState, 'mounts' | 'network' | 'hostPorts' | 'noIntercept'>;

async function readState(
  { args, options, command, host }: Invocation<Options>,
  needsMounts: boolean,
): Promise<{ state: State; about: string }> {
  const settings = settingsOf(command, host);
  const asked = args[1] ?? options.preset;
  const isSpelledOut = asked !== undefined || Object.keys(settings).length > 0;
  const run = isSpelledOut && options.run === undefined ? undefined : await pickRun(host, options.run);
  if (run) {
    return {
      state: await askRun(runFolderOf(run.id, host), { ask: 'state' }),
      about: `for the running sandbox ${run.id}`,
    };
  }

  const name = asked ?? (isSpelledOut ? undefined : runsHere(loggedRuns(host), host)[0]?.preset);
  const preset = name === undefined ? undefined : await findPreset(name, host);
  const request = await resolveRequest(
    { preset, command: ['true'], args: [], keyOptional: true },
    settings,
    host,
  );
  request.warnings.forEach(say);
  const mounts = needsMounts ? (await previewPlan(request)).mounts : [];
  return {
    state: { ...request.policy, mounts },
    about: `for a new run ${preset ? `of ${preset.name}` : 'with no preset'}`,
  };
}

function explainTarget(text: string, { network, hostPorts, noIntercept }: State): Answer {
  const target = parseTarget(text);
  if (['localhost', '127.0.0.1', '::1'].includes(target.host)) {
    const grant = hostPorts.find(({ port }) => port === target.port);
    const base = { target: `${target.host}:${target.port}`, reason: 'loopback', source: grant?.source };
    if (grant) {
      return {
        ...base,
        verdict: 'allowed',
        explanation: `It leads to the host's port, because of ${grant.source}.`,
      };
    }
    return {
      ...base,
      verdict: 'refused',
      explanation: "Inside, that is the sandbox's own loopback.",
      fix: `--host-port ${target.port}`,
    };
  }
  const { action, reason, entry } = compilePolicy(network, { noIntercept }).decide(target);
  const explained = explain({
    ...target,
    reason,
    rule: entry?.rule,
    source: entry?.source,
    note: entry?.reason,
  });
  const { fix } = explained;
  return {
    target: explained.target,
    verdict: action === 'allow' ? 'allowed' : 'refused',
    reason,
    rule: entry?.rule,
    source: entry?.source,
    explanation:
      explained.why +
      (entry && !explained.why.includes(entry.source) ? ` That rule is from ${entry.source}.` : ''),
    fix: fix && `--${fix.option} ${shellWord(fix.rule)}`,
  };
}

const VERDICTS: Record<Mount['kind'], string> = {
  'read-only': 'read-only',
  writable: 'writable',
  'hidden-file': 'hidden',
  'hidden-folder': 'hidden',
  scrubbed: 'read-only, without its credentials',
  scratch: 'not visible',
  link: 'read-only',
};

function explainPath(text: string, mounts: Mount[], host: Host): Answer {
  const target = realPath(expandPath(text, host.cwd, host.home));
  const mount = [target, ...ancestors(target)]
    .map((path) => mounts.find((each) => each.path === path))
    .find(Boolean);
  if (!mount || mount.replacesHost || mount.role === 'home' || mount.kind === 'scratch') {
    const explanation =
      mount?.role === 'home'
        ? 'The sandbox has a private home in place of yours.'
        : 'It is outside the project, and no rule shows it.';
    return {
      target,
      verdict: 'not visible',
      reason: 'not-shown',
      explanation,
      fix: `--ro ${shellWord(target)}`,
    };
  }
  const { kind, role, path, source, reason } = mount;
  const held = pinnedFolders(mounts).includes(target)
    ? mounts.find((each) => isProtection(each) && isWithin(each.path, target))
    : undefined;
  const pin = held ? ` It cannot be renamed or removed, because ${held.path} is ${VERDICTS[held.kind]}.` : '';
  return {
    target,
    verdict: VERDICTS[kind],
    reason: role,
    rule: path,
    source,
    explanation: `The rule for ${path} is from ${source}: ${reason}.${pin}`,
    fix: held ? findLiftingOption(held.role, held.path) : findLiftingOption(role, target),
  };
}

function findLiftingOption(role: Mount['role'], path: string): string | undefined {
  const options: Partial<Record<Mount['role'], string>> = {
    secret: `--reveal ${shellWord(path)}`,
    'host-run': `--rw ${shellWord(path)}`,
    git: '--git commit',
  };
  return options[role];
}
