import { loadStartChunk } from '#core/command/code-cache.js';

const storeCode = loadStartChunk();
void import('./program.js').then(({ start }) => start(storeCode));
