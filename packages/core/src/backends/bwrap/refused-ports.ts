import type { Duplex } from 'node:stream';

const LONGEST_WAIT_MS = 1000;

/** Reads what `refused-ports.pl` prints. Returns a function that ends it, after it has printed all that it saw. */
export function readRefusedPorts(
  watcher: Duplex,
  listener: (port: number, address?: string) => void,
): () => Promise<void> {
  let unfinished = '';
  watcher.on('error', () => {});
  watcher.on('data', (text) => {
    const lines = (unfinished + text).split('\n');
    unfinished = lines.pop() ?? '';
    for (const line of lines) {
      const [port, address] = line.split(' ');
      if (port) listener(Number(port), address);
    }
  });
  return () =>
    new Promise((resolve) => {
      if (watcher.destroyed) return resolve();
      const timer = setTimeout(() => watcher.destroy(), LONGEST_WAIT_MS);
      watcher.end().once('close', () => {
        clearTimeout(timer);
        resolve();
      });
    });
}
