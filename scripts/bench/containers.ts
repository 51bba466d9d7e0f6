import { table } from '#core/text/table.js';
import { createContainerBed, needsBed } from '../../test/support/container-bed.js';
import { HOST, line, median, shellIn, timeInTurn } from './stage.js';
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
    const starts = Object.fromEntries(runs.map(({ name, run }) => [name, `${run} true`]));
    const times = await timeInTurn({ shell }, starts, ROUNDS);
    const rows = [];
    for (const { name, run } of runs) {
      const speeds = await shell(`for round in $(seq ${ROUNDS}); do ${run} ${DOWNLOAD}; done`);
      const speed = median(speeds.trim().split('\n').map(Number)) / 1e6;
      rows.push([name, (times[name] ?? 0).toFixed(0), speed.toFixed(0)]);
    }
    return table([['BACK END', 'start ms', 'down MB/s'], ...rows]);
  } finally {
    await bed.close();
  }
}
