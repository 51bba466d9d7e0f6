import { constants, lstat, mkdir, open, rename, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { LogRecord } from './types.js';

const APPEND = constants.O_WRONLY | constants.O_CREAT | constants.O_APPEND | constants.O_NONBLOCK;

/** A file of JSON lines. At half of `maxBytes` it becomes `<path>.1` and a new one starts. */
export class LogFile {
  readonly #path: string;
  readonly #rotateAt: number;
  #handle: FileHandle | undefined;
  #size = 0;

  constructor(path: string, maxBytes: number) {
    this.#path = path;
    this.#rotateAt = maxBytes / 2;
  }

  async append(records: LogRecord[]): Promise<void> {
    let handle = this.#handle ?? (await this.#open());
    let batch = '';
    for (const line of records.map(formatLine)) {
      const bytes = Buffer.byteLength(line);
      if (this.#size > 0 && this.#size + bytes > this.#rotateAt) {
        await handle.appendFile(batch);
        batch = '';
        handle = await this.#rotate();
      }
      batch += line;
      this.#size += bytes;
    }
    await handle.appendFile(batch);
  }

  async close(): Promise<void> {
    await this.#handle?.close();
  }

  async #open(): Promise<FileHandle> {
    await mkdir(dirname(this.#path), { recursive: true, mode: 0o700 });
    this.#handle = await open(this.#path, APPEND, 0o600);
    this.#size = (await this.#handle.stat()).size;
    return this.#handle;
  }

  async #rotate(): Promise<FileHandle> {
    await this.close();
    // A device such as /dev/stdout must not be renamed, and a deleted file needs no renaming.
    const stats = await lstat(this.#path).catch(() => undefined);
    if (stats?.isFile()) await rename(this.#path, `${this.#path}.1`);
    const handle = await this.#open();
    this.#size = 0;
    return handle;
  }
}

function formatLine({ decision, time, traffic }: LogRecord): string {
  // The level is "info" to tools that read pino's format.
  const line = Object.assign({ level: 30, v: 1 }, decision, traffic && { event: 'close' }, traffic);
  return `${JSON.stringify(Object.assign(line, { time: new Date(time).toISOString() }))}\n`;
}
