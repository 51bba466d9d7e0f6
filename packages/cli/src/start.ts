import { openEarly } from '#core/command/early-start.js';
import { main } from '#core/command/main.js';
import { dispatch } from './program.js';

export function start(words: string[], storeCode: () => void): void {
  main(() => {
    const backend = words[0] === 'run' || words[0] === 'shell' ? openEarly(words) : undefined;
    // After a run, the cache holds every function that the next one needs.
    return backend ? dispatch(words, backend).finally(storeCode) : dispatch(words);
  });
}
