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
 * Loads the chunk that every start needs, from V8's compiled form if a run has stored one. Returns a function
 * that stores it. The cache is code, so it lives in sbx's state folder, which no sandbox is shown.
 */
export function loadStartChunk(): () => void {
  const chunk = join(import.meta.dirname, 'start.cjs');
  const { XDG_STATE_HOME, HOME } = process.env;
  const state = XDG_STATE_HOME?.startsWith('/') ? XDG_STATE_HOME : `${HOME}/.local/state`;
  const { size, ctimeMs } = statSync(chunk);
  const folder = `${state}/sbx/cache`;
  const file = `${folder}/code-${process.version}-${size}-${ctimeMs}`;
  const cachedData = state.startsWith('/') ? readOwnFile(file) : undefined;

  const script = new ChunkLoader(import.meta.dirname).load(chunk, cachedData);

  return () => {
    if (cachedData && !script.cachedDataRejected) return;
    try {
      store(folder, file, script.createCachedData());
    } catch {
      // No run has made the state folder, or the disk is full. Starts are then only a little slower.
    }
  };
}

function readOwnFile(file: string): Buffer | undefined {
  try {
    return lstatSync(file).uid === process.getuid?.() ? readFileSync(file) : undefined;
  } catch {
    return undefined;
  }
}

function store(folder: string, file: string, code: Buffer): void {
  if (!existsSync(folder)) mkdirSync(folder, 0o700);
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, code, { flag: 'wx', mode: 0o600, flush: true });
  renameSync(draft, file);
  for (const other of readdirSync(folder).map((name) => join(folder, name))) {
    if (Date.now() - lstatSync(other).mtimeMs > KEPT_MS) rmSync(other);
  }
}
