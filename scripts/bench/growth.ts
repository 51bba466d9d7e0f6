import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { table } from '#core/text/table.js';
import { line, SBX, timeInTurn, type Stage } from './stage.js';

const ROUNDS = 10;
const FILES_PER_FOLDER = 20;

function fillFolder(root: string, files: number): void {
  for (let index = 0; index < files; index++) {
    const number = Math.floor(index / FILES_PER_FOLDER);
    const folder = join(root, `part-${Math.floor(number / 30)}`, `module-${number}`);
    if (index % FILES_PER_FOLDER === 0) mkdirSync(folder, { recursive: true });
    closeSync(openSync(join(folder, `source-file-${index}.ts`), 'w'));
  }
}

function writeLog(state: string, lines: number): void {
  const logs = join(state, 'sbx/logs');
  const time = new Date().toISOString();
  const decision = (index: number) => ({
    v: 1,
    time,
    action: 'allow',
    host: `h${index % 50}.test`,
    port: 443,
    reason: 'allowed',
    rule: '*.test',
  });
  mkdirSync(logs, { recursive: true });
  writeFileSync(
    join(logs, 'run.json'),
    JSON.stringify({ version: 1, id: 'run', project: '/', name: 'bench', started: time }),
  );
  writeFileSync(
    join(logs, 'run.jsonl'),
    Array.from({ length: lines }, (_, index) => `${JSON.stringify(decision(index))}\n`).join(''),
  );
}

/** Each cost at a usual size and at ten times that, beside the same command with nothing to do. */
export async function measureGrowth(stage: Stage): Promise<string> {
  const { root } = stage.lab;
  const run = (...flags: string[]): string => line([...SBX, 'run', '--quiet', ...flags, '--', 'true']);
  const costs: Record<string, (scale: number, folder: string) => string> = {
    'start, 20,000 files and 200,000 in node_modules': (scale, folder) => {
      fillFolder(join(folder, 'src'), 20_000 * scale);
      // That folder is never entered, so its size is not scaled.
      fillFolder(join(folder, 'node_modules'), Math.min(scale, 1) * 200_000);
      return run();
    },
    'the same with --review': () => run('--review'),
    'sbx diff of one file there': (_, folder) => {
      writeFileSync(join(folder, 'edit.sh'), 'echo changed > note.txt');
      return `[ $round != 0 ] || XDG_STATE_HOME=$PWD.diff ${line([...SBX, 'run', '--review', '--', 'sh', 'edit.sh'])} 2>/dev/null; XDG_STATE_HOME=$PWD.diff ${line([...SBX, 'diff'])}`;
    },
    'start, 100 rules': (scale, folder) => {
      writeFileSync(
        `${folder}.rules`,
        Array.from({ length: 100 * scale }, (_, index) => `host-${index}.test\n`).join(''),
      );
      return `cd "$here"; ${run('--allow-from', `${folder}.rules`)}`;
    },
    'sbx log, 10,000 lines': (scale, folder) => {
      writeLog(`${folder}.state`, 10_000 * scale);
      return `XDG_STATE_HOME=$PWD.state ${line([...SBX, 'log'])}`;
    },
  };
  const scales = [0, 1, 10];
  const lines: Record<string, string> = {};
  for (const [name, prepare] of Object.entries(costs)) {
    for (const scale of scales) {
      const folder = join(root, `scale-${scale}`);
      mkdirSync(folder, { recursive: true });
      lines[`${name} ${scale}`] = `cd ${folder}; ${prepare(scale, folder)}`;
    }
  }
  // sbx reads a folder again at exit if it changed in the last two seconds.
  await sleep(2500);
  const times = await timeInTurn(stage, lines, ROUNDS);
  const rows = Object.keys(costs).map((name) => [
    name,
    ...scales.map((scale) => (times[`${name} ${scale}`] ?? 0).toFixed(0)),
  ]);
  return table([['GROWTH', 'ms with none', 'usual', 'ten times'], ...rows]);
}
