import type { Command } from 'commander';
import { addSettings, examples, say, settingsOf } from '#core/internal/command.js';
import { findProject } from '#core/internal/host.js';
import {
  LIVE_DENY_SOURCE,
  previewPlan,
  registriesOf,
  resolveRequest,
  type ControlRequest,
  type Grants,
} from '#core/internal/launch.js';
import type { Host } from '#core/internal/model.js';
import { flagOf, prepareSave, readRule, type Settings } from '#core/internal/settings.js';
import { askRun, runFolderOf, type RunSummary } from '#core/internal/state.js';
import { printable, SbxError, shellWord } from '#core/internal/text.js';
import { asAction, type Invocation } from '../invocation.js';
import { pickRun } from '../running.js';

interface Options {
  run?: string;
  save?: boolean;
  private?: boolean;
}

type Additions = Pick<Settings, 'allow' | 'allowPrivate' | 'deny' | 'with'>;

const LOCAL_PORT = /^(?:localhost|127\.0\.0\.1|\[::1\]):(\d+)$/;

const addRunChoice = (command: Command): Command =>
  command
    .option('--run <id>', 'which sandbox, when several run in this project')
    .option('--save', 'also store the rule in your config file');

export function defineAllow(command: Command): void {
  addRunChoice(addSettings(command, ['with', 'ro', 'rw', 'publish', 'hostPort']))
    .option('--private', 'the name may resolve to a private address')
    .addHelpText(
      'after',
      examples([
        ['sbx allow', 'pick from the latest refusals'],
        ['sbx allow docs.python.org', 'for this run'],
        ["sbx allow --save '*.example.com'", 'for later runs too'],
        ['sbx allow --with npm', 'a package registry'],
        ['sbx allow --ro ~/Downloads/shot.png', 'a file, at its real path'],
        ['sbx allow localhost:5432', 'a port of your machine'],
      ]),
    )
    .action(asAction(allow));
}

export function defineDeny(command: Command): void {
  addRunChoice(command).action(asAction(deny));
}

async function allow({ args, options, command, host }: Invocation<Options>): Promise<void> {
  const { with: registries = [], ...grants } = settingsOf(command, host);
  const rules = canonical(args);
  // Clients skip the proxy for localhost, so a rule for it would do nothing.
  const ports = rules.flatMap((rule) => LOCAL_PORT.exec(rule)?.[1] ?? []).map(Number);
  if (ports.length > 0) grants.hostPort = [...(grants.hostPort ?? []), ...ports];
  const hosts = rules.filter((rule) => !LOCAL_PORT.test(rule));
  const additions: Additions = { [options.private ? 'allowPrivate' : 'allow']: hosts, with: registries };
  if (countValues(additions) + countValues(grants) > 0) return change(additions, grants, options, host);

  const run = await pickRun(host, options.run);
  const offer = await (await import('./offer.js')).pickRefusal(run, host);
  if (!offer) return;
  const chosen = { ...options, run: run?.id };
  if (offer.setting === 'hostPort') await change({}, { hostPort: [Number(offer.value)] }, chosen, host);
  else await change({ [offer.setting]: [offer.value] }, {}, chosen, host);
}

const deny = ({ args, options, host }: Invocation<Options>): Promise<void> =>
  change({ deny: canonical(args) }, {}, options, host);

const canonical = (rules: string[]): string[] => rules.map((rule) => readRule(rule).text);

const countValues = (settings: Settings): number => Object.values(settings).flat().length;

async function change(additions: Additions, grants: Grants, options: Options, host: Host): Promise<void> {
  const run = await pickRun(host, options.run);
  if (!run && !options.save) {
    throw new SbxError(
      'bad-input',
      `no sandbox is running in this project. See ${host.sbx} ps, or add --save to store the rule for later runs.`,
    );
  }
  const [hasRules, hasGrants] = [countValues(additions) > 0, countValues(grants) > 0];
  const saves = [
    ...(options.save && hasRules ? [() => prepareSave(additions, host)] : []),
    ...(options.save && hasGrants
      ? [() => prepareSave(grants, host, run?.project ?? findProject(host))]
      : []),
  ];
  // The config is read first, so that a broken one stops the whole change.
  for (const prepare of saves) prepare();
  if (hasGrants) await (run ? grant(grants, run, host) : checkForNextStart(grants, host));
  if (hasRules && run) await changeRules(additions, run, host);
  // Each is prepared again, since the one before it changes the same file.
  const [file] = saves.map((prepare) => {
    const write = prepare();
    return write();
  });
  if (file) say(`saved in ${file}${hasGrants ? ', the paths and ports for this repository alone' : ''}.`);
}

async function grant(grants: Grants, run: RunSummary, host: Host): Promise<void> {
  const request: ControlRequest = { ask: 'grant', ...grants };
  const notes = await askRun<string[]>(runFolderOf(run.id, host), request);
  const words = Object.entries(grants).flatMap(([key, values]) =>
    values.map((value) => `${flagOf(key)} ${shellWord(String(value))}`),
  );
  say(`allowed ${printable(words.join(', '))} in run ${run.id} (${run.name}).`);
  notes.forEach(say);
}

/** A saved grant that a start refuses would stop every run. */
async function checkForNextStart(grants: Grants, host: Host): Promise<void> {
  await previewPlan(await resolveRequest({ command: ['true'], args: [], keyOptional: true }, grants, host));
}

async function changeRules(additions: Additions, run: RunSummary, host: Host): Promise<void> {
  const { allow: allowed = [], allowPrivate = [], deny: denied = [] } = additions;
  const registries = await registriesOf([{ settings: additions }], host, run.project);
  const source = 'sbx allow';
  const request: ControlRequest = {
    ask: 'change',
    allow: [
      ...allowed.map((rule) => ({ rule, source })),
      ...allowPrivate.map((rule) => ({ rule, source, private: true })),
    ],
    deny: denied.map((rule) => ({ rule, source: LIVE_DENY_SOURCE })),
    registries,
  };
  const notes = await askRun<string[]>(runFolderOf(run.id, host), request);
  say(
    `${denied.length > 0 ? 'denied' : 'allowed'} ${Object.values(additions).flat().join(', ')} in run ${run.id} (${run.name}).`,
  );
  [...registries.map(({ name, opens }) => `--with ${name} opens ${opens}.`), ...notes].forEach(say);
}
