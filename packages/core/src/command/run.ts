import type { Command } from 'commander';
import { showProgressWith } from '../host/progress.js';
import { runOrRelay } from '../launch/acp/run-or-relay.js';
import { openBackends, type Backends } from '../launch/backends.js';
import { previewPlan } from '../launch/plan-run.js';
import { resolveRequest } from '../launch/request.js';
import type { Host } from '../model/host.js';
import { speaksAcp, type Intent } from '../policy/request.js';
import { findPreset } from '../preset/catalog.js';
import { startsAcp } from '../preset/modes.js';
import type { Settings } from '../settings/settings.js';
import { FixableError, SbxError } from '../text/errors.js';
import { commandHost } from './invocation.js';
import { settingsOf } from './options.js';
import { isTerminal, print, printJson, say } from './output.js';
import { runSession, type SessionFlags } from './session.js';
import { splitLine, unknownOption } from './split.js';

export interface RunLine {
  /** Defines the options. */
  command: Command;
  words: string[];
  /** How the user spelled the command so far, for hints. */
  usage: (host: Host) => string;
  /** The preset that a preset's own bin stands for. */
  preset?: string;
  mode: 'run' | 'shell';
  /** Opened early, so that one gets ready meanwhile. */
  backends?: Backends;
}

export interface RunFlags extends SessionFlags {
  dryRun?: boolean;
  yes?: boolean;
}

/** `sbx run`, `sbx shell` and each preset's bin. Returns the exit status. */
export async function runCommandLine({
  command,
  words,
  usage,
  preset: fixed,
  mode,
  backends,
}: RunLine): Promise<number> {
  const host = commandHost();
  const line = splitLine(words, command, fixed);
  command.parse(line.options, { from: 'user' });
  const settings = settingsOf(command, host);
  const flags = { ...command.opts<RunFlags>(), options: line.options };
  const hint = 'A plain command goes after --.';
  const preset = line.preset === undefined ? undefined : await findPreset(line.preset, host, hint);
  if (line.unknown) {
    const start = [usage(host), fixed ? undefined : line.preset].filter(Boolean).join(' ');
    const program = preset ? 'agent' : 'command';
    throw unknownOption(line.unknown, command, start, mode === 'shell' ? 'shell' : program);
  }
  if (mode === 'run' && !preset && line.rest.length === 0) {
    throw new SbxError(
      'bad-input',
      `nothing to run. Write ${usage(host)} PRESET, or ${usage(host)} -- COMMAND.`,
    );
  }
  const intent: Intent =
    mode === 'shell'
      ? { preset, command: [], args: line.rest, keyOptional: true }
      : {
          preset,
          command: preset ? undefined : line.rest,
          args: preset ? line.rest : [],
          keyOptional: flags.dryRun,
        };
  return flags.dryRun
    ? showPlan(intent, settings, host, flags)
    : runWithOffers(intent, settings, host, flags, backends);
}

async function showPlan(intent: Intent, settings: Settings, host: Host, { json }: RunFlags): Promise<number> {
  const request = await resolveRequest(intent, settings, host);
  if (!json && !request.policy.quiet) showProgressWith(say);
  const plan = await previewPlan(request);
  plan.warnings.forEach(say);
  if (json) printJson(plan);
  else print((await import('./dry-run.js')).describePlan(plan));
  return 0;
}

/** Runs, and where the agent or a provider is missing, offers to fix that and goes on. */
export async function runWithOffers(
  intent: Intent,
  settings: Settings,
  host: Host,
  flags: RunFlags,
  opened?: Backends,
): Promise<number> {
  const backends = opened ?? openBackends(say);
  const offered = new Set<string>();
  try {
    for (let current = settings; ;) {
      try {
        let request = await resolveRequest(intent, current, host);
        const mayOffer = intent.preset && !flags.json && !speaksAcp(request) && isTerminal(1);
        if (mayOffer && (await (await import('./notices.js')).offerInit(request, current))) {
          request = await resolveRequest(intent, current, host);
        }
        return await runOrRelay(request, backends, {
          notify: say,
          resolveIn: (cwd, added) => resolveRequest(intent, { ...current, ...added }, { ...host, cwd }),
          run: (each, connect) => runSession(each, backends, flags, connect),
        });
      } catch (error) {
        const { preset } = intent;
        if (!(error instanceof FixableError) || !preset || offered.has(error.code)) throw error;
        offered.add(error.code);
        const { offerInstall, offerProviders } = await import('./offers.js');
        if (error.code === 'agent-missing') {
          if (!flags.json && !settings.quiet) showProgressWith(say);
          await offerInstall(error, preset, host, flags.yes);
          continue;
        }
        const { settings: added, login } = await offerProviders(error, preset, host);
        if (login) await (await import('./login.js')).logIn(preset, login, settings, host, flags);
        current = { ...current, ...added, env: [...(current.env ?? []), ...(added?.env ?? [])] };
      }
    }
  } catch (error) {
    const { preset, command, args } = intent;
    if (settings.acp || (preset && !command && startsAcp(preset, args))) {
      await (await import('../launch/acp/failed-start.js')).answerWithFailure(error);
    }
    throw error;
  } finally {
    backends.close();
  }
}
