// Measures sbx beside its peers, in the lab. `npm run bench -- start` runs one part: start, traffic or growth.
import { cpus } from 'node:os';
import { createLab } from '@sbx/testkit';
import { measureGrowth } from './bench/growth.js';
import { measureStarts } from './bench/starts.js';
import { setUp } from './bench/stage.js';
import { measureTraffic } from './bench/traffic.js';

const PARTS = { start: measureStarts, traffic: measureTraffic, growth: measureGrowth };
const asked = process.argv.slice(2);

const lab = await createLab();
try {
  const stage = await setUp(lab);
  console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0]?.model}`);
  for (const [name, measure] of Object.entries(PARTS)) {
    if (asked.length === 0 || asked.includes(name)) console.log(`\n${await measure(stage)}`);
  }
} finally {
  await lab.close();
}
