import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Script } from 'node:vm';

// This runs before the rest of sbx is loaded, and so imports none of it.
// It runs only in the CommonJS bundle, whose own `require` spares it the loading of node:module.

// Late enough that neither a start nor an agent's first request waits for it.
const READ_AHEAD_MS = 400;

/**
 * Loads the bundle's chunks. Soon after the start it reads them all into memory, so that an upgrade or removal
 * of the install cannot take away the code that a run needs later.
 */
export class ChunkLoader {
  /** By name, the chunks that had to be compiled from source. */
  readonly compiled = new Map<string, Script>();
  readonly #folder: string;
  readonly #sources = new Map<string, Buffer>();
  readonly #readCache: (name: string) => Buffer | undefined;

  constructor(folder: string, readCache: (name: string) => Buffer | undefined) {
    this.#readCache = readCache;
    this.#folder = folder;
    setTimeout(() => this.#readAll(), READ_AHEAD_MS).unref();
  }

  /** Runs a chunk, and enters it in Node's cache of modules. */
  load(file: string): void {
    const cachedData = this.#readCache(basename(file));
    const source = `(function (exports, require, module, __filename, __dirname) {${this.#read(file)}\n})`;
    const script = new Script(source, { filename: file, cachedData });
    const module = { id: file, filename: file, exports: {}, loaded: true } as NodeJS.Module;
    require.cache[file] = module;
    try {
      script.runInThisContext()(module.exports, this.#require, module, file, this.#folder);
    } catch (error) {
      delete require.cache[file];
      throw error;
    }
    if (!cachedData || script.cachedDataRejected) this.compiled.set(basename(file), script);
  }

  readonly #require = (id: string): unknown => {
    if (!id.startsWith('./')) return require(id);
    const file = join(this.#folder, id);
    if (!require.cache[file]) this.load(file);
    return require.cache[file]?.exports;
  };

  #read(file: string): string {
    try {
      return (this.#sources.get(file) ?? readFileSync(file)).toString();
    } catch (error) {
      const failure = error as NodeJS.ErrnoException;
      if (failure.code === 'ENOENT') {
        failure.message = `${file} is gone: sbx was upgraded or removed while it started. Run it again.`;
      }
      throw failure;
    }
  }

  #readAll(): void {
    try {
      for (const name of readdirSync(this.#folder)) {
        const file = join(this.#folder, name);
        if (name.endsWith('.cjs') && !require.cache[file]) {
          this.#sources.set(file, readFileSync(file));
        }
      }
    } catch {
      // A chunk that was not read is tried again, and reported, when it is needed.
    }
  }
}
