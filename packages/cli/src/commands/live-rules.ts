import { settingsOf } from '#core/command/options.js';
import { say } from '#core/command/output.js';
import { SbxError } from '#core/errors.js';
import type { Host } from '#core/host/host.js';
import { registriesOf } from '#core/plan/request.js';
import { askRun } from '#core/run/control-socket.js';
import { LIVE_DENY_SOURCE, type ControlRequest } from '#core/run/live-rules.js';
import { runFolderOf } from '#core/run/places.js';
import type { Settings } from '#core/settings/settings.js';
import { readRule } from '#core/settings/values.js';
import type { Invocation } from '../define/definer.js';
import { pickRun } from './running.js';

interface Options {
  run?: string;
  save?: boolean;
  private?: boolean;
}

type Additions = Pick<Settings, 'allow' | 'allowPrivate' | 'deny' | 'with'>;

export async function allow({ args, options, command, host }: Invocation<Options>): Promise<void> {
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

export const deny = ({ args, options, host }: Invocation<Options>): Promise<void> =>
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
  const save = options.save ? (await import('./save-rules.js')).prepareSave(additions, host) : undefined;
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
