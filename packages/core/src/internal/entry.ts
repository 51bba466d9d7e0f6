// What a bin needs before the cached chunk is loaded. Keep it free of other imports.
export { loadStartChunk } from '../command/code-cache.js';
export { restoreArguments } from '../host/arguments.js';
