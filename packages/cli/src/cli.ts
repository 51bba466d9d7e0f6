import { openEarly } from '#core/command/early-start.js';
import { main } from '#core/command/main.js';

const words = process.argv.slice(2);

main(async () => {
  const backend = words[0] === 'run' || words[0] === 'shell' ? openEarly(words) : undefined;
  return (await import('./program.js')).dispatch(words, backend);
});
