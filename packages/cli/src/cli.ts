import { loadStartChunk } from '#core/command/code-cache.js';

const storeCode = loadStartChunk();
void import('./start.js').then(({ start }) => start(process.argv.slice(2), storeCode));
