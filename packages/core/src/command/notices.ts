// A full-screen agent covers whatever was printed before it, so sbx waits a moment when it has something new to say.
import { setTimeout as sleep } from 'node:timers/promises';
import { isInForeground } from '../host/processes.js';
import { isHeadless } from '../plan/agent-arguments.js';
import type { RunRequest } from '../policy/request.js';
import type { Settings } from '../settings/settings.js';
import { firstRunOf, openSeenNotices } from '../state/seen-notices.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { isTerminal, sayDuringRun } from './output.js';

const DEFAULT_SECONDS = 5;
const MAX_SECONDS = 600;

/** Zero where nobody is watching, or where nothing will cover the notices. */
function decideSeconds({ preset, command, args, policy, host, signingIn }: RunRequest): number {
  if (!preset || command || signingIn || policy.quiet || isHeadless(preset, args)) return 0;
  if (!([0, 1, 2] as const).every(isTerminal) || !isInForeground()) return 0;
  const given = host.environment.SBX_NOTICE_SECONDS;
  if (!given) return DEFAULT_SECONDS;
  if (/^\d+$/.test(given) && Number(given) <= MAX_SECONDS) return Number(given);
  throw new SbxError(
    'bad-input',
    `SBX_NOTICE_SECONDS is ${quoted(given)}. Write a whole number from 0 to ${MAX_SECONDS}.`,
  );
}

/** Before an agent's first run in a repository. Returns whether the user saved settings, which the run must then read. */
export async function offerInit(request: RunRequest, flags: Settings): Promise<boolean> {
  const { preset, project, host } = request;
  const seconds = decideSeconds(request);
  if (!preset || seconds === 0 || openSeenNotices(project, host).has(firstRunOf(preset.name))) return false;
  return (await import('./init/first-run.js')).showFirstRun(request, preset, flags, seconds);
}

/**
 * With the sandbox ready: prints the new ones among the `held` notices and takes them off that list, and leaves time to read
 * them and any new ones among the `printed`. The terminal is not read, so what is typed meanwhile reaches the agent.
 */
export async function waitOnNewNotices(
  request: RunRequest,
  { printed, held }: { printed: string[]; held: string[] },
  ended: Promise<unknown>,
): Promise<void> {
  const { preset, project, host } = request;
  const seconds = decideSeconds(request);
  if (seconds === 0) return;
  const seen = openSeenNotices(project, host);
  const news = [...printed, ...held].filter((message) => !seen.has(message));
  if (news.length === 0) return;
  for (const message of held.splice(0)) {
    if (seen.has(message)) held.push(message);
    else sayDuringRun(message);
  }
  sayDuringRun(
    `Starting in ${seconds} s. To see what this project may need: ${host.sbx} init ${preset?.name}`,
  );
  seen.add(news);
  await Promise.race([sleep(seconds * 1000, undefined, { ref: false }), ended]);
}
