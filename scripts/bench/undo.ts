import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '#core/model/host.js';
import { recordForUndo } from '#core/project/undo/record.js';
import { table } from '#core/text/table.js';
import { line, median, SBX, timeInTurn, type Stage } from './stage.js';

const ROUNDS = 10;
const FILES = 20_000;
const FILES_PER_FOLDER = 50;
const PRESET =
  "schemaVersion: 1\nname: idle\ntitle: Idle\ntestedWith: '1'\ncommand: 'true'\nproviders: [openai]\n";

/** Times the record for `sbx undo` in a clean project: alone, and within a start. */
export async function measureUndo(stage: Pick<Stage, 'lab' | 'shell'>): Promise<string> {
  const { lab, shell } = stage;
  const project = join(lab.root, 'undo-project');
  for (let index = 0; index < FILES; index++) {
    const folder = join(project, `module-${Math.floor(index / FILES_PER_FOLDER)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file-${index}.ts`), `export const value = ${index % FILES_PER_FOLDER};\n`);
  }
  const preset = join(lab.root, 'idle.yaml');
  writeFileSync(preset, PRESET);
  // Git reads a file again if it is as new as the index.
  await shell(
    `cd ${project}; sleep 1; git init -q; git add -A; git -c user.name=B -c user.email=b@b commit -qm all`,
  );

  // Outside the lab the files have another owner, which git would take for a change.
  await shell(`git -C ${project} config core.checkStat minimal`);
  const host = {
    environment: { HOME: lab.home },
    folders: { state: join(lab.root, 'undo-state') },
    sbx: 'sbx',
  };
  const gitFolder = join(project, '.git');
  const repositories = [{ workTree: project, gitFolder, commonFolder: gitFolder, alternates: [] }];
  const alone: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const from = performance.now();
    const [problem] = await recordForUndo(
      { id: String(round), project, repositories },
      'idle',
      host as unknown as Host,
    );
    if (problem) throw new Error(problem);
    alone.push(performance.now() - from);
  }
  const start = `OPENAI_API_KEY=fake ${line([...SBX, 'run', '--quiet', preset])}`;
  const starts = await timeInTurn(
    stage,
    {
      "an agent's start, without git": `cd ${project}; mv .git ../undo-git; ${start}`,
      'with git and the record': `cd ${project}; mv ../undo-git .git; ${start}`,
    },
    ROUNDS,
  );
  const rows = Object.entries({ 'the record alone': median(alone), ...starts });
  return table([['UNDO, 20,000 CLEAN FILES', 'ms'], ...rows.map(([name, ms]) => [name, ms.toFixed(0)])]);
}
