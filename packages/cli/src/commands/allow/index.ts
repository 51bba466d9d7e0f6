import type { Command } from 'commander';
import { addSettings, examples, say, settingsOf } from '#core/internal/command.js';
import { LIVE_DENY_SOURCE, registriesOf, type ControlRequest } from '#core/internal/launch.js';
import type { Host } from '#core/internal/model.js';
import { prepareSave, readRule, type Settings } from '#core/internal/settings.js';
import { askRun, runFolderOf } from '#core/internal/state.js';
import { SbxError } from '#core/internal/text.js';
import { asAction, type Invocation } from '../invocation.js';
import { pickRun } from '../running.js';

interface Options {
  run?: string;
  save?: boolean;
  private?: boolean;
}

type Additions = Pick<Settings, 'allow' | 'allowPrivate' | 'deny' | 'with'>;

const addRunChoice = (command: Command): Command =>
  command
    .option('--run <id>', 'which sandbox, when several run in this project')
    .option('--save', 'also store the rule in your config file');

export function defineAllow(program: Command): void {
  addRunChoice(
    addSettings(program.command('allow [rules...]').description("allow more in this project's sandbox"), [
      'with',
    ]),
  )
    .option('--private', 'the name may resolve to a private address')
    .addHelpText(
      'after',
      examples([
        ['sbx allow docs.python.org', 'for this run'],
        ["sbx allow --save '*.example.com'", 'for later runs too'],
        ['sbx allow --with npm', 'a package registry'],
      ]),
    )
    .action(asAction(allow));
}

export function defineDeny(program: Command): void {
  addRunChoice(
    program.command('deny <rules...>').description('refuse a host, and close its connections'),
  ).action(asAction(deny));
}

async function allow({ args, options, command, host }: Invocation<Options>): Promise<void> {
  const registries = settingsOf(command, host).with ?? [];
  if (args.length + registries.length === 0) {
    throw new SbxError(
      'bad-input',
      `nothing to allow. Write ${host.sbx} allow HOST, or ${host.sbx} allow --with npm.`,
    );
  }
  await change(
    { [options.private ? 'allowPrivate' : 'allow']: canonical(args), with: registries },
    options,
    host,
  );
}

const deny = ({ args, options, host }: Invocation<Options>): Promise<void> =>
  change({ deny: canonical(args) }, options, host);

const canonical = (rules: string[]): string[] => rules.map((rule) => readRule(rule).text);

async function change(additions: Additions, options: Options, host: Host): Promise<void> {
  const run = await pickRun(host, options.run);
  if (!run && !options.save) {
    throw new SbxError(
      'bad-input',
      `no sandbox is running in this project. See ${host.sbx} ps, or add --save to store the rule for later runs.`,
    );
  }
  // The config is read first, so that a broken one stops the whole change.
  const save = options.save ? prepareSave(additions, host) : undefined;
  if (run) {
    const { allow: open = [], allowPrivate = [], deny: shut = [] } = additions;
    const registries = await registriesOf([{ settings: additions }], host, run.project);
    const request: ControlRequest = {
      ask: 'change',
      allow: [...open, ...allowPrivate].map((rule) => ({
        rule,
        source: 'sbx allow',
        private: options.private,
      })),
      deny: shut.map((rule) => ({ rule, source: LIVE_DENY_SOURCE })),
      registries,
    };
    const notes = await askRun<string[]>(runFolderOf(run.id, host), request);
    say(
      `${shut.length > 0 ? 'denied' : 'allowed'} ${Object.values(additions).flat().join(', ')} in run ${run.id} (${run.name}).`,
    );
    [...registries.map(({ name, opens }) => `--with ${name} opens ${opens}.`), ...notes].forEach(say);
  }
  if (save) say(`saved in ${save()}.`);
}
