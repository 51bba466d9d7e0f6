import type { LogOptions } from '../options.js';
import type { LogFile } from './file.js';
import type { LogRecord } from './types.js';

const BATCH_TIME = 25;
const MAX_WAITING = 50_000;
const CLOSE_TIME = 2000;

/** Queues records and writes them in batches, so that no connection waits for the disk. */
export class DecisionLog {
  readonly #options: LogOptions;
  readonly #maxBytes: number;
  #waiting: LogRecord[] = [];
  #file: LogFile | undefined;
  #writing = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #failed = false;

  constructor(options: LogOptions, maxBytes: number) {
    this.#options = options;
    this.#maxBytes = maxBytes;
  }

  write(record: LogRecord): void {
    if (this.#failed) return;
    const waiting = this.#waiting.push(record);
    if (waiting === 1) this.#timer = setTimeout(() => this.#flush(), BATCH_TIME);
    if (waiting > MAX_WAITING) this.#fail(new Error(`Writes to ${this.#options.file} have stalled.`));
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    this.#flush();
    const closed = this.#writing.then(() => this.#file?.close()).catch((error: Error) => this.#fail(error));
    await Promise.race([closed, new Promise((resolve) => (this.#timer = setTimeout(resolve, CLOSE_TIME)))]);
    clearTimeout(this.#timer);
  }

  #flush(): void {
    this.#writing = this.#writing.then(() => this.#append()).catch((error: Error) => this.#fail(error));
  }

  async #append(): Promise<void> {
    if (this.#waiting.length === 0) return;
    this.#file ??= new (await import('./file.js')).LogFile(this.#options.file, this.#maxBytes);
    await this.#file.append(this.#waiting.splice(0));
  }

  #fail(error: Error): void {
    if (this.#failed) return;
    this.#failed = true;
    this.#waiting = [];
    try {
      this.#options.onError?.(error);
    } catch {
      // The error handler itself failed, and there is nowhere else to report that.
    }
  }
}
