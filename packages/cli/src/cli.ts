import { begin } from '#core/command/early-start.js';

begin(['run', 'shell'].includes(process.argv[2] ?? ''), async (words, backend) =>
  (await import('./program.js')).dispatch(words, backend),
);
