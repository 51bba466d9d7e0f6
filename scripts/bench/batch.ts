import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { table } from '#core/text/table.js';
import { line, SBX, type Stage } from './stage.js';

const SIZES = [50, 500];
const FILES = 200;
const PRESET =
  "schemaVersion: 1\nname: scripted\ntitle: Scripted\ntestedWith: '1'\ncommand: sh\nproviders: [openai]\n" +
  "arguments: { headless: [-c, '{prompt}'] }\n";

/** Times batches of tasks that each change one file, one task at a time. The agent is a shell, so its own time is nil. */
export async function measureBatch(
  { lab, shell }: Pick<Stage, 'lab' | 'shell'>,
  sizes = SIZES,
): Promise<string> {
  const rows: string[][] = [];
  for (const size of sizes) {
    const home = join(lab.root, `batch-${size}`);
    mkdirSync(join(home, '.config/sbx/presets'), { recursive: true });
    mkdirSync(join(home, 'project'));
    writeFileSync(join(home, '.config/sbx/presets/scripted.yaml'), PRESET);
    for (let index = 0; index < FILES; index++) {
      writeFileSync(join(home, `project/${index}.txt`), `${index}\n`);
    }
    const tasks = Array.from({ length: size }, (_, index) => ({
      name: `t${index}`,
      prompt: `echo ${index} >> 0.txt`,
    }));
    writeFileSync(join(home, 'tasks.json'), JSON.stringify({ preset: 'scripted', tasks }));
    const output = await shell(`export HOME=${home} OPENAI_API_KEY=fake; cd ~/project
      git init -q; git add -A; git -c user.name=B -c user.email=b@b commit -qm all
      ${line([...SBX, 'batch', '--jobs', '1', join(home, 'tasks.json')])} >/dev/null 2>~/said & batch=$!
      from=$EPOCHREALTIME
      # As an orphan, the watcher adds nothing to this shell's times.
      (while grep VmHWM /proc/$batch/status; do sleep 0.5; done >~/peaks 2>/dev/null &)
      wait $batch; to=$EPOCHREALTIME; tail -1 ~/peaks; echo "took $from $to, made $(git branch --list 'sbx/*' | wc -l)"; times`);
    const [, peak = 0, from = 0, to = 0, made] =
      /(\d+) kB\ntook (\S+) (\S+), made (\d+)/.exec(output)?.map(Number) ?? [];
    if (made !== size) throw new Error(`${size} tasks made ${made} branches.`);
    const seconds = to - from;
    // The last line of `times` is the user and system time of the shell's children.
    const cpu = [...output.matchAll(/(\d+)m([\d.]+)s/g)]
      .slice(-2)
      .reduce((sum, [, minutes, rest]) => sum + Number(minutes) * 60 + Number(rest), 0);
    rows.push([
      `${size} tasks`,
      seconds.toFixed(1),
      ((seconds / size) * 1000).toFixed(0),
      ((cpu / size) * 1000).toFixed(0),
      (peak / 1000).toFixed(0),
    ]);
  }
  return table([[`BATCH, ${FILES} FILES`, 's', 'ms EACH', 'CPU ms EACH', 'PEAK MB'], ...rows]);
}
