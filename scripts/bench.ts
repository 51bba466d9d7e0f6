// Measures sbx beside its peers, in the lab. `npm run bench -- start` runs one of PARTS.
import { cpus } from 'node:os';
import { createLab } from '@sbx/testkit';
import { measureAgent } from './bench/agent.js';
import { measureApply } from './bench/apply.js';
import { measureBatch } from './bench/batch.js';
import { measureContainers } from './bench/containers.js';
import { measureGrowth } from './bench/growth.js';
import { measureHomes } from './bench/homes.js';
import { measureKeys } from './bench/keys.js';
import { measureProtections } from './bench/protections.js';
import { measureStarts } from './bench/starts.js';
import { setUp } from './bench/stage.js';
import { measureTraffic } from './bench/traffic.js';
import { measureUndo } from './bench/undo.js';

const PARTS = {
  start: measureStarts,
  agent: measureAgent,
  traffic: measureTraffic,
  keys: measureKeys,
  growth: measureGrowth,
  homes: measureHomes,
  protections: measureProtections,
  apply: measureApply,
  undo: measureUndo,
  batch: measureBatch,
  containers: measureContainers,
};
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) throw new Error(`No part is called "${unknown}". Try: ${Object.keys(PARTS).join(', ')}.`);

const lab = await createLab();
try {
  const stage = await setUp(lab);
  console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0]?.model}`);
  for (const [name, measure] of Object.entries(PARTS)) {
    if (asked.length > 0 && !asked.includes(name)) continue;
    const from = performance.now();
    console.log(`\n${await measure(stage)}`);
    console.log(`(${name} took ${((performance.now() - from) / 1000).toFixed(0)} s)`);
  }
} finally {
  await lab.close();
}
