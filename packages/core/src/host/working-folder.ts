import { fstatSync, mkdtempSync, rmdirSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { attempt, succeeds } from '../text/errors.js';

// Without /proc, the only path that stays with an open folder is ".". So a walk holds its folder as the process's
// working folder, for the length of one synchronous call.

interface Hold {
  path: string;
  descriptor: number;
}

const holds: WorkingFolder[] = [];

export const isWorkingFolderHeld = (): boolean => holds.length > 0;

/** One walk's use of the working folder. Walks may nest, and end in reverse order. */
export class WorkingFolder {
  readonly #before = holds.length > 0 ? undefined : attempt(() => process.cwd());
  #hold?: Hold;

  constructor() {
    holds.push(this);
  }

  /** Changes by way of `place` into the open folder, whose full path is `path`. Throws if that leads elsewhere. */
  enter(place: string, hold: Hold): void {
    changeInto(place, hold);
    this.#hold = hold;
  }

  release(): void {
    holds.pop();
    const outer = holds.at(-1);
    if (!outer) {
      // The walk may have removed the folder that the process was in.
      if (!succeeds(() => process.chdir(this.#before ?? '/'))) process.chdir('/');
      return;
    }
    const hold = outer.#hold;
    try {
      if (hold) changeInto(hold.path, hold);
    } catch (error) {
      changeIntoNothing();
      throw error;
    }
  }
}

function changeInto(place: string, { path, descriptor }: Hold): void {
  process.chdir(place);
  const [reached, open] = [statSync('.', { bigint: true }), fstatSync(descriptor, { bigint: true })];
  if (reached.dev === open.dev && reached.ino === open.ino) return;
  throw Object.assign(new Error(`${path} was replaced while it was in use`), { code: 'ELOOP' });
}

/** In a deleted folder every relative path fails, so an outer walk that goes on can touch nothing. */
function changeIntoNothing(): void {
  const folder = mkdtempSync(join(tmpdir(), 'sbx-'));
  process.chdir(folder);
  rmdirSync(folder);
}
