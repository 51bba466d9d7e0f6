import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { table } from '#core/text/table.js';
import { line, median, SBX, type Stage } from './stage.js';

const ROUNDS = 3;
const FILES = 5000;
const FILES_PER_FOLDER = 50;

/** Times `sbx apply` of many new files beside `cp -a` of the same files, each into an empty folder. */
export async function measureApply({ lab, shell }: Pick<Stage, 'lab' | 'shell'>): Promise<string> {
  const source = join(lab.root, 'apply-source');
  for (let index = 0; index < FILES; index++) {
    const folder = join(source, `module-${Math.floor(index / FILES_PER_FOLDER)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file-${index}.ts`), `export const value = ${index};\n`.repeat(40));
  }
  // Each starts with a flushed disk, so that neither pays for the other's writes.
  const timeLine = async (folder: string, words: string[]): Promise<number> => {
    const output = await shell(
      `cd ${folder}; sync -f .; from=$EPOCHREALTIME; ${line(words)}; echo $from $EPOCHREALTIME`,
    );
    const [from = 0, to = 0] = output.split(' ').map(Number);
    return (to - from) * 1000;
  };
  const copies: number[] = [];
  const applies: number[] = [];
  const copy = ['cp', '-a', source, 'new'];
  for (let round = 0; round < ROUNDS; round++) {
    const [direct, reviewed] = [join(lab.root, `copy-${round}`), join(lab.root, `apply-${round}`)];
    const run = line([...SBX, 'run', '--review', '--ro', source, '--', ...copy]);
    await shell(`mkdir ${direct} ${reviewed}; cd ${reviewed}; ${run}`);
    copies.push(await timeLine(direct, copy));
    applies.push(await timeLine(reviewed, [...SBX, 'apply']));
    // sbx removes its own copy in the background, which must not slow the next round.
    await shell(
      `diff -r ${direct} ${reviewed}; while [ -n "$(ls ~/.local/state/sbx/trash)" ]; do sleep 0.1; done`,
    );
  }
  const describe = (name: string, times: number[]): string[] => [
    name,
    median(times).toFixed(0),
    (median(times) / median(copies)).toFixed(1),
  ];
  return table([
    ['5,000 NEW FILES', 'ms', 'over cp -a'],
    describe('cp -a', copies),
    describe('sbx apply', applies),
  ]);
}
