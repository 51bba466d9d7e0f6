import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { ChunkLoader } from './chunks.js';

// This runs before the rest of sbx is loaded, and so imports none of it.

const KEPT_MS = 30 * 86_400_000;

/**
 * Loads the chunk that every start needs. It and all later chunks come from V8's compiled form, if a run has stored
 * one. Returns a function that stores those that had none.
 * The cache is code, so it lives in sbx's state folder, which no sandbox is shown.
 */
export function loadStartChunk(): () => void {
  const chunk = join(import.meta.dirname, 'start.cjs');
  const { XDG_STATE_HOME, HOME } = process.env;
  const state = XDG_STATE_HOME?.startsWith('/') ? XDG_STATE_HOME : `${HOME}/.local/state`;
  const { size, ctimeMs } = statSync(chunk);
  const folder = `${state}/sbx/cache`;
  const fileOf = (name: string): string => `${folder}/code-${process.version}-${size}-${ctimeMs}-${name}`;
  const isUsable = state.startsWith('/');

  const loader = new ChunkLoader(import.meta.dirname, (name) =>
    isUsable ? readOwnFile(fileOf(name)) : undefined,
  );
  loader.load(chunk);

  const storedSizes = new Map<string, number>();
  return () => {
    if (!isUsable || loader.compiled.size === 0) return;
    try {
      if (!existsSync(folder)) mkdirSync(folder, 0o700);
      for (const [name, script] of loader.compiled) {
        const code = script.createCachedData();
        // V8 drops functions that have not run for long, so a later form may hold less.
        if (code.length <= (storedSizes.get(name) ?? 0)) continue;
        store(fileOf(name), code);
        storedSizes.set(name, code.length);
      }
      removeOld(folder);
    } catch {
      // No run has made the state folder, or the disk is full. Starts are then only a little slower.
    }
  };
}

function readOwnFile(file: string): Buffer | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false })?.uid === process.getuid?.()
      ? readFileSync(file)
      : undefined;
  } catch {
    return undefined;
  }
}

function store(file: string, code: Buffer): void {
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, code, { flag: 'wx', mode: 0o600, flush: true });
  renameSync(draft, file);
}

function removeOld(folder: string): void {
  for (const other of readdirSync(folder).map((name) => join(folder, name))) {
    if (Date.now() - lstatSync(other).mtimeMs > KEPT_MS) rmSync(other);
  }
}
