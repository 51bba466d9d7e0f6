import type { Target } from '@sbx/egress';
import type { AskAboutHost, HostAnswer } from '../model/question.js';
import { messageOf } from '../text/errors.js';

const ANSWER_MS = 20_000;
const QUIET_MS = 600_000;
const MAX_WAITING = 8;
const MAX_PER_MINUTE = 10;

export interface QuestionServices {
  ask: AskAboutHost;
  allow: (rule: string) => Promise<void>;
  save: (rule: string) => Promise<void>;
  notify: (message: string) => void;
}

/** Port 0 stands for a lookup. A rule without a port covers only 443. */
function ruleFor({ host, port }: Pick<Target, 'host' | 'port'>): string {
  const name = host.includes(':') ? `[${host}]` : host;
  return [0, 443].includes(port) ? name : `${name}:${port}`;
}

/** Asks about one host at a time, and limits how often the sandbox can make that happen. */
export class Questions {
  readonly #services: QuestionServices;
  readonly #waiting = new Map<string, Promise<void>>();
  readonly #refusedHosts = new Set<string>();
  #askedAt: number[] = [];
  #quietUntil = 0;
  #last = Promise.resolve();
  #current?: AbortController;

  constructor(services: QuestionServices) {
    this.#services = services;
  }

  /** Resolves once the rules hold the answer, or it is clear that there will be none. */
  async settle(target: Pick<Target, 'host' | 'port'>): Promise<void> {
    const rule = ruleFor(target);
    if (!this.#waiting.has(rule) && this.#waiting.size < MAX_WAITING && this.#mayAsk(target.host)) {
      this.#last = this.#last
        .then(() => this.#ask(target, rule))
        .catch((error: unknown) => this.#services.notify(`the question about ${rule}: ${messageOf(error)}`))
        .finally(() => this.#waiting.delete(rule));
      this.#waiting.set(rule, this.#last);
    }
    await this.#waiting.get(rule);
  }

  close(): Promise<void> {
    this.#quietUntil = Infinity;
    this.#current?.abort();
    return this.#last;
  }

  #mayAsk(host: string): boolean {
    const now = Date.now();
    this.#askedAt = this.#askedAt.filter((time) => time > now - 60_000);
    return now >= this.#quietUntil && this.#askedAt.length < MAX_PER_MINUTE && !this.#refusedHosts.has(host);
  }

  async #ask({ host, port }: Pick<Target, 'host' | 'port'>, rule: string): Promise<void> {
    if (!this.#mayAsk(host)) return;
    this.#askedAt.push(Date.now());
    const { ask, allow, save } = this.#services;
    const current = (this.#current = new AbortController());
    const { signal } = current;
    const timer = setTimeout(() => current.abort(), ANSWER_MS);
    const unanswered = new Promise<undefined>((resolve) =>
      signal.addEventListener('abort', () => resolve(undefined)),
    );
    let answer: HostAnswer | undefined;
    try {
      answer = await Promise.race([unanswered, ask({ host, port: port || undefined, rule, signal })]);
    } finally {
      clearTimeout(timer);
    }
    if (signal.aborted) {
      this.#quietUntil = Math.max(this.#quietUntil, Date.now() + QUIET_MS);
    } else if (answer === 'run' || answer === 'repository') {
      await allow(rule);
      if (answer === 'repository') await save(rule);
    } else {
      this.#refusedHosts.add(host);
    }
  }
}
