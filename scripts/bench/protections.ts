import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { table } from '#core/text/table.js';
import { ENV, line, median, SBX, timeInTurn, type Stage } from './stage.js';

const ROUNDS = 11;
const IDLE_SECONDS = 10;

type Bench = Pick<Stage, 'lab' | 'shell'>;

/** What many hidden and read-only paths cost: at the start, when the host replaces them, and while nothing happens. */
export async function measureProtections(stage: Bench): Promise<string> {
  const { root } = stage.lab;
  const commit = 'git init -q; git add -A; git -c user.name=B -c user.email=b@example.com commit -qm first';
  await stage.shell(`mkdir ${root}/worktrees; cd ${root}/worktrees; echo true > .envrc; ${commit}
    for n in $(seq 250); do git worktree add -q --detach trees/$n; done`);
  const start = (folder: string): string => `cd ${folder}; ${line([...SBX, 'run', '--quiet', '--', 'true'])}`;
  const starts = {
    'plain start': start(writeSecrets(root, 1)),
    'start, 800 hidden files': start(writeSecrets(root, 800)),
    'start, 250 worktrees': start(`${root}/worktrees`),
  };
  // sbx reads a folder again at exit if it changed in the last two seconds.
  await sleep(2500);
  const times = await timeInTurn(stage, starts, ROUNDS);
  const plain = times['plain start'] ?? 0;
  return table([
    ['PROTECTIONS', '', 'over a plain start'],
    ...Object.entries(times).map(([name, time]) => [
      name,
      `${time.toFixed(0)} ms`,
      (time / plain).toFixed(1),
    ]),
    [
      '300 replaced files, from the last until all are hidden',
      `${(await timeRenewal(stage, 300)).toFixed(0)} ms`,
      '',
    ],
    ['idle CPU with 950 masks', `${(await measureIdleCpu(stage, 950)).toFixed(2)}%`, ''],
  ]);
}

/** A project with each secret in a folder of its own. */
function writeSecrets(root: string, count: number): string {
  const project = join(root, `secrets-${count}`);
  for (let index = 0; index < count; index++) {
    mkdirSync(join(project, String(index)), { recursive: true });
    writeFileSync(join(project, String(index), '.env'), 'A=1');
  }
  return project;
}

/** Runs `measure` beside a sandbox that has settled. Each line to the sandbox is answered once no secret is readable. */
async function withSandbox<T>(
  { lab }: Bench,
  project: string,
  measure: (waitUntilHidden: () => Promise<unknown>, pid: number) => Promise<T>,
): Promise<T> {
  const script =
    'echo; while read -r _; do for f in */.env; do while [ -s $f ]; do sleep 0.005; done; done; echo; done';
  const sbx = line([...SBX, 'run', '--quiet', '--', 'bash', '-c', script]);
  const child = lab.spawn(['bash', '-c', `exec ${sbx}`], { cwd: project, env: ENV, stdio: 'pipe' });
  const { stdin, stdout } = child;
  if (!stdin || !stdout) throw new Error('the sandbox has no pipes');
  try {
    await once(stdout, 'data');
    await sleep(2000);
    const waitUntilHidden = (): Promise<unknown> => {
      stdin.write('\n');
      return once(stdout, 'data');
    };
    return await measure(waitUntilHidden, findSbxProcess(child.pid ?? 0));
  } finally {
    stdin.end();
    await once(child, 'close');
  }
}

/** The lab starts a command through programs that wait for it. */
function findSbxProcess(pid: number): number {
  if (readFileSync(`/proc/${pid}/cmdline`, 'utf8').startsWith(process.execPath)) return pid;
  return findSbxProcess(Number.parseInt(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')));
}

function timeRenewal(stage: Bench, count: number): Promise<number> {
  const project = writeSecrets(stage.lab.root, count);
  return withSandbox(stage, project, async (waitUntilHidden) => {
    const times: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const folders = Array.from({ length: count }, (_, index) => join(project, String(index)));
      for (const folder of folders) writeFileSync(join(folder, 'draft'), 'A=2');
      await sleep(1000);
      for (const folder of folders) renameSync(join(folder, 'draft'), join(folder, '.env'));
      const from = performance.now();
      await waitUntilHidden();
      times.push(performance.now() - from);
    }
    return median(times);
  });
}

/** In percent of one core, from the nanoseconds that the scheduler gave sbx's threads. */
function measureIdleCpu(stage: Bench, count: number): Promise<number> {
  return withSandbox(stage, writeSecrets(stage.lab.root, count), async (_, pid) => {
    const used = (): number =>
      readdirSync(`/proc/${pid}/task`)
        .map((thread) => Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')))
        .reduce((sum, each) => sum + each);
    // V8 shrinks its heap once, about eight seconds into a quiet spell.
    await sleep(10_000);
    const before = used();
    await sleep(IDLE_SECONDS * 1000);
    return ((used() - before) / (IDLE_SECONDS * 1e9)) * 100;
  });
}
