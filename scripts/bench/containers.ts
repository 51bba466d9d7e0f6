import { table } from '#core/text/table.js';
import { createContainerBed, needsBed } from '../../test/support/container-bed.js';
import { HOST, line, median, setUpSrt, shellIn, timeInTurn } from './stage.js';
import { DOWNLOAD, serveDownloads } from './traffic.js';

const ROUNDS = 5;
const BYTES = 200 * 2 ** 20;
const BACKENDS = {
  bubblewrap: [],
  Docker: ['--backend', 'docker'],
  'rootless Podman': ['--backend', 'podman'],
  'Docker with gVisor': ['--backend', 'docker', '--container-runtime', 'runsc'],
};

export async function measureContainers(): Promise<string> {
  const { skip } = needsBed();
  if (skip) return `No figures for containers: ${skip}.`;
  const bed = await createContainerBed();
  try {
    const shell = shellIn(bed);
    await serveDownloads(bed, BYTES);
    const runs = Object.entries(BACKENDS).map(([name, flags]) => ({
      name,
      run: line(['sbx', 'run', '--quiet', '--allow', `${HOST}:8000`, ...flags, '--']),
    }));
    runs.unshift({ name: 'srt', run: line(setUpSrt(bed)) });
    const starts = Object.fromEntries(runs.map(({ name, run }) => [name, `${run} true`]));
    const times = await timeInTurn({ shell }, starts, ROUNDS);
    const downloads = runs.map(({ run }) => `${run} ${DOWNLOAD}`).join('\n');
    const output = await shell(`for round in $(seq ${ROUNDS}); do\n${downloads}\ndone`);
    const samples = output.trim().split('\n').map(Number);
    const speedOf = (index: number): number => median(samples.filter((_, at) => at % runs.length === index));
    const rows = runs.map(({ name }, index) => [
      name,
      (times[name] ?? 0).toFixed(0),
      (speedOf(index) / 1e6).toFixed(0),
      (speedOf(index) / speedOf(0)).toFixed(2),
    ]);
    return table([['BACK END', 'start ms', 'down MB/s', 'over srt'], ...rows]);
  } finally {
    await bed.close();
  }
}
