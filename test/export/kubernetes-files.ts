import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { read, write } from '../support/machine.js';

export const SHOP = 'https://forge.test/shop.git';
const FLAGS = '--out job --force --tag registry.test/agents:1 --key-secret model'.split(' ');

/** Exports a batch file from outside the project. The result has the objects that were written, by kind. */
export async function exportBatch(me, batch, flags = ['--git-secret', 'forge']) {
  write(me.home, { 'tasks.yaml': JSON.stringify({ preset: 'claude-code', repo: SHOP, ...batch }, null, 1) });
  const run = await me.sbx(['export', 'kubernetes', '../tasks.yaml', ...FLAGS, ...flags]);
  if (run.status !== 0) return run;
  const file = join(me.project, 'job/job.yaml');
  const objects = parseAllDocuments(read(file)).map((document) => document.toJS());
  const [jobs, maps] = ['Job', 'ConfigMap'].map((kind) => objects.filter((each) => each.kind === kind));
  return { ...run, file, jobs, maps, tasks: tasksIn(maps) };
}

export const tasksIn = (maps) =>
  maps.flatMap(({ data }) => Object.values(data).map((text) => JSON.parse(text)));

export function containersOf(job) {
  const { initContainers, containers } = job.spec.template.spec;
  return Object.fromEntries([...initContainers, ...containers].map((each) => [each.name, each]));
}
