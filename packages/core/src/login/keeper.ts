import { setTimeout as sleep } from 'node:timers/promises';
import { loadLoginFields } from '../home/logins.js';
import { lstat } from '../host/files.js';
import type { Host } from '../model/host.js';
import type { Broker } from '../preset/broker-schema.js';
import { lockFolder } from '../state/lock.js';
import { saveState } from '../state/stored.js';
import type { DataTable } from '../text/data-values.js';
import { SbxError } from '../text/errors.js';
import { fetchNewTokens, type Send } from './token-service.js';
import { holdsPlaceholders, readTokens, setTokens, type Tokens } from './tokens.js';

const LOCK_WAIT_MS = 90_000;

/** Runs `work` while no other process changes this stored login. */
export async function withLoginLock<T>(file: string, host: Host, work: () => Promise<T> | T): Promise<T> {
  for (const deadline = Date.now() + LOCK_WAIT_MS; Date.now() < deadline; await sleep(Math.random() * 300)) {
    const release = await lockFolder(file, host);
    if (!release) continue;
    try {
      return await work();
    } finally {
      release();
    }
  }
  throw new SbxError(
    'setup-failed',
    'another run is holding the login. If one is suspended, resume or end it.',
  );
}

interface LoginFiles {
  own: string;
  /** Used while `own` is missing, so that a run goes on when the user shares its login. */
  shared?: string;
}

/** One login's tokens. They are read from its file each time, so every run sees a renewal or a logout at once. */
export class TokenKeeper {
  readonly #files: LoginFiles;
  readonly #broker: Broker;
  readonly #host: Host;
  readonly #send: Send;
  /** From a sign-in, until the agent has written the rest of the login. */
  #granted: Tokens | undefined;
  #renewing: Promise<unknown> = Promise.resolve();

  constructor(files: LoginFiles, broker: Broker, host: Host, send: Send) {
    this.#files = files;
    this.#broker = broker;
    this.#host = host;
    this.#send = send;
  }

  get #file(): string {
    const { own, shared } = this.#files;
    return shared && !this.#granted && !lstat(own) ? shared : own;
  }

  get fields(): DataTable {
    return loadLoginFields(this.#file);
  }

  get tokens(): Tokens {
    return this.#granted ?? readTokens(this.fields, this.#broker);
  }

  get isUnsaved(): boolean {
    return this.#granted !== undefined;
  }

  grant(tokens: Tokens): void {
    this.#granted = tokens;
  }

  /** Stores the login that the agent wrote, with the real tokens in place of its placeholders. */
  save(written: DataTable): void {
    const { tokens } = this;
    if (this.#file !== this.#files.own) return;
    if (!tokens.access || !holdsPlaceholders(written, this.#broker, tokens)) return;
    saveState(this.#file, { fields: setTokens(written, this.#broker, tokens) });
    this.#granted = undefined;
  }

  /** Replaces this access token, unless another request or run already has. */
  renew(stale: string | undefined): Promise<void> {
    const renewing = this.#renewing.then(async () => {
      if (this.tokens.access === stale) {
        await withLoginLock(this.#file, this.#host, () => this.#renewLocked(stale));
      }
    });
    this.#renewing = renewing.catch(() => {});
    return renewing;
  }

  /** Waits for renewals, since the reply to one holds the only refresh token that is still valid. */
  async close(readWritten?: () => DataTable | undefined): Promise<void> {
    await this.#renewing;
    const written = readWritten?.();
    if (written) await withLoginLock(this.#file, this.#host, () => this.save(written));
  }

  async #renewLocked(stale: string | undefined): Promise<void> {
    const before = this.tokens;
    if (before.access !== stale || !before.refresh) return;
    const {
      access,
      expiresAt,
      refresh = before.refresh,
      id = before.id,
    } = await fetchNewTokens(this.#broker, before.refresh, this.#send);
    const renewed = { access, refresh, id, expiresAt };
    if (this.#granted) this.#granted = renewed;
    else saveState(this.#file, { fields: setTokens(this.fields, this.#broker, renewed) });
  }
}
