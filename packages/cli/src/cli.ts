import { loadStartChunk, restoreArguments } from '#core/internal/entry.js';

restoreArguments();
const storeCode = loadStartChunk();
void import('./program.js').then(({ start }) => start(storeCode));
