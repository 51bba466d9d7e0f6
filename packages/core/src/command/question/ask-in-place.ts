import { setTimeout as sleep } from 'node:timers/promises';
import { isInForeground } from '../../host/processes.js';
import type { HostAnswer, HostQuestion } from '../../model/question.js';
import type { Refusal } from '../../model/result.js';
import type { Pause } from '../../model/sandbox.js';
import type { Controls } from '../../run/supervise.js';
import { shellWord } from '../../text/printable.js';
import { refusalNow } from '../report.js';
import { formatBanner } from './banner.js';
import { isText, readAnswer } from './keys.js';
import { openTerminal, show, type Terminal } from './terminal.js';

/** Input that comes sooner than this was on its way before the user could read the question. */
const READING_MS = 600;
const TYPING_PAUSE_MS = 700;
const POLL_MS = 15;
/** Lets the waiting connection get its reply before the timers inside fire. */
const HEAD_START_MS = 100;
/** A full-screen program has drawn its screen again by then. */
const REDRAW_MS = 300;
/** No key sends more, and a marked paste does. */
const LONGEST_KEY = 12;
/** Turns the kitty keyboard protocol off, and back to what it was. */
const [PLAIN_KEYS, EARLIER_KEYS] = ['\x1b[>0u', '\x1b[<u'];

export interface Place {
  controls: Controls;
  isFullScreen: boolean;
  /** How the user calls sbx. */
  sbx: string;
}

type Outcome = HostAnswer | 'typing' | 'cannot-ask';

/** Asks on the sandbox's own terminal, while nothing inside can draw on it or read from it. */
export class TerminalQuestions {
  readonly #place: Place;
  #handedBack: Promise<unknown> = Promise.resolve();
  /** How much input the sandbox had not read at the last try. */
  #unread = 0;
  #isClosed = false;
  readonly #allowedHosts = new Set<string>();

  constructor(place: Place) {
    this.#place = place;
  }

  async ask(question: HostQuestion): Promise<HostAnswer> {
    this.#unread = 0;
    while (!question.signal.aborted) {
      const outcome = await new Promise<Outcome>((resolve) => {
        this.#handedBack = this.#handedBack
          .then(() => this.#tryOnce(question, resolve))
          .catch(() => {})
          .then(() => resolve('cannot-ask'));
      });
      if (outcome === 'cannot-ask') break;
      if (outcome === 'run' || outcome === 'repository') this.#allowedHosts.add(question.host);
      if (outcome !== 'typing') return outcome;
      await sleep(TYPING_PAUSE_MS);
    }
    if (!question.signal.aborted) this.#ring(question);
    return 'refuse';
  }

  /** A name is looked up only after a yes, so only then can its address turn out to be guarded. */
  explainGuard(refusal: Refusal): void {
    const { isFullScreen, sbx } = this.#place;
    const isGuarded = refusal.reason === 'private-address' || refusal.reason === 'forbidden-address';
    const wasAllowed = [...this.#allowedHosts].some((host) => refusal.target.startsWith(`${host}:`));
    // Elsewhere the refusal is printed as it happens.
    if (!isFullScreen || !isGuarded || !wasAllowed) return;
    this.#handedBack = this.#handedBack.then(async () => {
      await sleep(REDRAW_MS);
      const lines = `sbx: still ${refusalNow(refusal, sbx)}`.split(/\n|(?<=\.) /);
      if (!this.#isClosed) show(`\x07${formatBanner(lines).draw}`);
    });
  }

  /** Resolves once the terminal is as the sandbox left it. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#handedBack;
  }

  #ring(question: HostQuestion): void {
    const { isFullScreen, sbx } = this.#place;
    const lines = [
      `sbx: refused ${describe(question)}.`,
      `To allow it: ${sbx} allow ${shellWord(question.rule)}`,
    ];
    // Elsewhere the refusal is printed as it happens.
    show(`\x07${isFullScreen ? formatBanner(lines).draw : ''}`);
  }

  async #tryOnce(question: HostQuestion, settle: (outcome: Outcome) => void): Promise<void> {
    const { controls } = this.#place;
    const terminal = !question.signal.aborted && !controls.relaysTerminal && openTerminal();
    if (!terminal) return;
    try {
      const pause = await controls.pause();
      try {
        if (!isInForeground()) return;
        settle(await this.#askWhilePaused(question, terminal, pause));
        await sleep(HEAD_START_MS);
      } finally {
        await pause.resume();
      }
      await terminal.call('redraw');
    } finally {
      terminal.close();
    }
  }

  async #askWhilePaused(question: HostQuestion, terminal: Terminal, pause: Pause): Promise<Outcome> {
    const columns = Number(await terminal.call('raw'));
    const kept: Buffer[] = [];
    try {
      const unread = Number(await terminal.call('count'));
      if (unread > 0) {
        // The sandbox gets a turn to read it. If it does not, the input is held until the question is over.
        const isIgnored = unread === this.#unread;
        this.#unread = unread;
        if (!isIgnored) return 'typing';
        if ((await terminal.call('canPutBack')) !== 'yes') return 'cannot-ask';
        kept.push(Buffer.from(await terminal.call('read'), 'hex'));
      }
      const banner = formatBanner(
        [
          `sbx: allow ${describe(question)}?`,
          'Ctrl-Y for this run, Ctrl-T for this repository. Any other key refuses.',
        ],
        columns,
      );
      const activity = pause.readActivity?.();
      if (!(await pause.isHeld())) return 'cannot-ask';
      if (!show(`${this.#place.isFullScreen ? '' : banner.makeRoom}${banner.draw}${PLAIN_KEYS}\x07`)) {
        return 'typing';
      }
      const outcome = await waitForKey(terminal, question.signal, kept).finally(() =>
        show(`${EARLIER_KEYS}${banner.erase}`),
      );
      // A process that ran meanwhile, even briefly, could have drawn another question over this one.
      const wasStill = (await pause.isHeld()) && pause.readActivity?.() === activity;
      return wasStill || outcome === 'refuse' ? outcome : 'cannot-ask';
    } finally {
      // What was typed since must stay behind what was typed first.
      if (kept.length > 0 && (await terminal.call('canPutBack')) === 'yes') {
        kept.push(Buffer.from(await terminal.call('read'), 'hex'));
      }
      await terminal.call('restore');
      await terminal.call('putBack', Buffer.concat(kept).toString('hex'));
    }
  }
}

/** Input is counted before it is read, so that typing and pastes stay in the terminal's queue for the sandbox. */
async function waitForKey(terminal: Terminal, signal: AbortSignal, kept: Buffer[]): Promise<Outcome> {
  const readableAt = performance.now() + READING_MS;
  for (let wasReadable = false; !signal.aborted; await sleep(POLL_MS)) {
    const isReadable = performance.now() >= readableAt;
    const count = Number(await terminal.call('count'));
    if (count > (wasReadable ? LONGEST_KEY : 0)) return 'typing';
    // Only an empty queue after that time shows that the next key came later, however slow this loop is.
    wasReadable = isReadable;
    if (count === 0) continue;
    const input = Buffer.from(await terminal.call('read'), 'hex');
    const answer = readAnswer(input.toString());
    if (answer === 'refuse' && isText(input.toString())) kept.push(input);
    if (answer) return answer;
  }
  return 'refuse';
}

function describe({ host, port }: HostQuestion): string {
  if (port === undefined) return `${host} (a lookup, for port 443)`;
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}
