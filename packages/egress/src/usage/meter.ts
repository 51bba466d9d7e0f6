import type { Transform } from 'node:stream';
import { CODINGS } from '../http/codings.js';
import type { HeaderRecord } from '../http/headers.js';
import type { Usage } from '../options.js';
import type { Budget } from './budget.js';
import { fieldsOf, readTokens, type Tokens } from './read-tokens.js';
import { splitReply, splitWebSocket, type Splitter } from './split-reply.js';

const NONE: Tokens = { inputTokens: 0, outputTokens: 0 };

/** Counts one request, or one WebSocket. It reads a copy of the reply, which never waits for it. */
export class Meter {
  readonly usage: Usage = { requests: 0, inputTokens: 0, outputTokens: 0 };
  readonly #budget: Budget;
  #stated = NONE;
  #expectsTokens = false;
  #splitter: Splitter | undefined;
  #decompressor: Transform | undefined;

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  countRequest(): void {
    this.#stated = NONE;
    this.#budget.add(this.usage, { requests: 1 });
  }

  startReply(status: number, headers: HeaderRecord): void {
    if (status >= 300) return;
    this.#expectsTokens = true;
    this.#splitter = splitReply(String(headers['content-type']).toLowerCase(), (document) =>
      this.#count(document),
    );
    this.#decompressor = CODINGS.get(String(headers['content-encoding']).toLowerCase())?.decompress();
    // A reply that is cut short has been counted as far as it came.
    this.#decompressor?.on('data', (chunk: Buffer) => this.#split(chunk)).on('error', () => {});
  }

  startWebSocket(): void {
    this.#splitter = splitWebSocket((document) => {
      if (fieldsOf(document).type === 'response.created') this.countRequest();
      this.#count(document);
    });
  }

  write(chunk: Buffer): void {
    if (this.#decompressor) this.#decompressor.write(chunk);
    else this.#split(chunk);
  }

  /** Settles once all that was written has been counted. */
  async finish(): Promise<void> {
    const decompressor = this.#decompressor;
    if (decompressor && !decompressor.closed) {
      await new Promise((resolve) => decompressor.once('close', resolve).end());
    }
    this.#splitter?.end?.();
    this.#splitter = undefined;
    if (this.#expectsTokens && this.#stated === NONE) this.#budget.options.onUncounted?.();
    this.#expectsTokens = false;
  }

  #split(chunk: Buffer): void {
    try {
      this.#splitter?.write(chunk);
    } catch {
      // The client still gets a reply that cannot be counted.
      this.#splitter = undefined;
      this.#decompressor?.destroy();
    }
  }

  #count(document: unknown): void {
    const tokens = readTokens(document);
    if (!tokens) return;
    const before = this.#stated;
    this.#stated = {
      inputTokens: Math.max(tokens.inputTokens, before.inputTokens),
      outputTokens: Math.max(tokens.outputTokens, before.outputTokens),
    };
    this.#budget.add(this.usage, {
      inputTokens: this.#stated.inputTokens - before.inputTokens,
      outputTokens: this.#stated.outputTokens - before.outputTokens,
    });
  }
}
