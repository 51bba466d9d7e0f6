import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { stat } from '#core/internal/host.js';
import { attempt } from '#core/internal/text.js';

/** Returns a function that gives the whole lines added since its last call, across a rotation of the file. */
export function tail(file: string): () => string[] {
  let descriptor: number | undefined;
  let offset = 0;
  const next = (): string[] => {
    descriptor ??= attempt(() => openSync(file, 'r'));
    if (descriptor === undefined) return [];
    const wasRotated = stat(file)?.ino !== fstatSync(descriptor).ino;
    const buffer = Buffer.alloc(fstatSync(descriptor).size - offset);
    readSync(descriptor, buffer, 0, buffer.length, offset);
    const whole = buffer.subarray(0, buffer.lastIndexOf('\n') + 1);
    offset += whole.length;
    const lines = whole.toString().split('\n').filter(Boolean);
    if (!wasRotated) return lines;
    closeSync(descriptor);
    [descriptor, offset] = [undefined, 0];
    return [...lines, ...next()];
  };
  return next;
}
