import type { Decision } from '@sbx/egress';
import { fillTemplate } from '#core/internal/text.js';
import { collectOutput } from '../lab/commands.js';
import type { ServedRequest } from '../network/recording.js';
import { promptOverAcp } from './acp-client.js';
import type { Fixture, Start } from './fixture.js';
import { createTypist, TYPED_PROMPT } from './typist.js';
import { endRun, watch, type Ending } from './watch.js';

/** All that was seen of one start. */
export interface Run {
  ending: Ending;
  /** Of a start with no screen. */
  status?: number | string;
  /** What it printed, or its last screen. */
  output: string;
  /** The prompt reached the provider. */
  didAsk: boolean;
  /** The model asked for the command. */
  didCall: boolean;
  didTask: boolean;
  didReport: boolean;
  offeredTools: string[];
  requests: ServedRequest[];
  decisions: Decision[];
  inside: Record<string, string>;
  strayFiles: string[];
}

/** What a start is for: to see the task through, to see whether the command runs, or only to see the hosts. */
type Aim = 'task' | 'command' | 'hosts';

const PROMPT = 'Run the task with your shell tool.';
const MAX_REQUESTS = 200;
/** An agent that has been idle this long is waiting for the user. */
const WAITING_MS = 2000;
/** Time for what an agent sends once a turn is over. */
const AFTER_TURN_MS = 400;
/** An agent that is animating may never be seen idle on a loaded machine. */
const LONGEST_WAIT_MS = 20_000;

/** Starts the agent with no terminal: by its headless arguments, or else as an editor would. */
export async function runHeadless(fixture: Fixture, aim: Aim, flags: string[]): Promise<Run> {
  const { headless } = fixture.preset.arguments ?? {};
  const task = headless ? ['--', ...fillTemplate(headless, { prompt: PROMPT })] : ['--acp'];
  const start = fixture.prepare([...flags, ...task]);
  const child = fixture.lab.spawn(fixture.sbx, {
    env: start.env,
    cwd: start.project,
    stdio: [headless ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    timeout: fixture.timeoutMs + 30_000,
  });
  const closed = headless ? collectOutput(child) : promptOverAcp(child, start.project, PROMPT);
  const { pid } = child;
  if (pid === undefined) throw await closed.catch((error: unknown) => error);
  const hasSettled = createSettledCheck();
  const ending = await watchStart(fixture, start, pid, (idleMs) => {
    if (aim === 'hosts') return hasSettled(start.requests().length > 0, idleMs, WAITING_MS);
    return aim === 'command' && (isAnswered(start) || hasSettled(start.model.calls > 0, idleMs, WAITING_MS));
  });
  await endRun(pid);
  child.kill('SIGKILL');
  const { status, signal, stdout, stderr } = await closed;
  return {
    ...collectEvidence(start, PROMPT, `${stdout}\n${stderr}`),
    ending,
    status: status ?? String(signal),
  };
}

/** Starts the agent in a terminal with no arguments, and types a prompt. */
export async function runFullScreen(fixture: Fixture, aim: Aim, flags: string[]): Promise<Run> {
  const start = fixture.prepare(flags);
  const terminal = await fixture.lab.terminal({ command: fixture.sbx, env: start.env, cwd: start.project });
  const type = createTypist(terminal);
  const hasSettled = createSettledCheck();
  const ending = await watchStart(fixture, start, terminal.pid, (idleMs) => {
    if (aim === 'hosts') return hasSettled(terminal.screen() !== '', idleMs, WAITING_MS);
    if (aim === 'command' && isAnswered(start)) return true;
    if (isAnswered(start)) return hasSettled(true, idleMs, AFTER_TURN_MS);
    if (start.model.calls > 0) return aim === 'command' && hasSettled(true, idleMs, WAITING_MS);
    // The model has replied, but was offered no shell.
    if (hasAsked(start, TYPED_PROMPT)) return idleMs >= 2 * WAITING_MS;
    type(idleMs);
    return false;
  });
  const screen = terminal.screen();
  await endRun(terminal.pid);
  return { ...collectEvidence(start, TYPED_PROMPT, screen), ending };
}

function watchStart(
  { timeoutMs }: Fixture,
  start: Start,
  pid: number,
  isDecided: (idleMs: number) => boolean,
): Promise<Ending> {
  const progress = (): number => start.requests().length;
  const step = (idleMs: number): Ending | undefined => {
    if (progress() > MAX_REQUESTS) return 'looping';
    return isDecided(idleMs) ? 'decided' : undefined;
  };
  return watch({ pid, timeoutMs, progress, step });
}

/** Returns a test of whether the agent has been idle for `restMs` since something happened. */
function createSettledCheck(): (hasHappened: boolean, idleMs: number, restMs: number) => boolean {
  let since: { time: number; idleMs: number } | undefined;
  return (hasHappened, idleMs, restMs) => {
    if (!hasHappened) return false;
    since ??= { time: Date.now(), idleMs };
    // Idle time starts again at each request.
    since.idleMs = Math.min(since.idleMs, idleMs);
    return (
      idleMs - since.idleMs >= restMs || Date.now() - since.time > LONGEST_WAIT_MS * (restMs / WAITING_MS)
    );
  };
}

const isAnswered = ({ model }: Start): boolean => model.toolResults.length > 0;

const hasAsked = (start: Start, prompt: string): boolean =>
  start.model.calls > 0 || start.requests().some(({ body }) => body.includes(prompt));

function collectEvidence(start: Start, prompt: string, output: string): Omit<Run, 'ending'> {
  const requests = start.requests();
  return {
    output,
    didAsk: hasAsked(start, prompt),
    didCall: start.model.calls > 0,
    didTask: start.didTask(),
    didReport: start.didReport(),
    offeredTools: [...start.model.offeredTools],
    requests,
    decisions: start.decisions(),
    inside: {
      ...start.inside(),
      "the agent's output": output,
      "the agent's requests": requests.map(({ body }) => body).join('\n'),
    },
    strayFiles: start.strayFiles(),
  };
}
