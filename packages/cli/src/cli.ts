import { loadStartChunk } from '#core/command/code-cache.js';
import { restoreArguments } from '#core/host/arguments.js';

restoreArguments();
const storeCode = loadStartChunk();
void import('./program.js').then(({ start }) => start(storeCode));
