import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { KEY } from './agents.ts';
import { GIT_INIT, write } from './machine.ts';

/** An agent whose prompt is a shell script. */
export const PRESET = `schemaVersion: 1
name: scripted
title: Scripted
testedWith: '1'
command: sh
providers: [openai]
arguments: { headless: [-c, '{prompt}'] }
`;

export const GIT_CONFIG = '[user]\nname = Tester\nemail = tester@example.com\n';

export const readLines = (output: string) =>
  output
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** The last line of `--json` for each task. */
export const readRows = (output: string) => [
  ...new Map(readLines(output).map((row) => [row.id, row])).values(),
];

/** A user with a repository and the scripted agent. `batch` runs a file that lies outside the project. */
export async function makeBatchUser(user, files = {}, env = {}) {
  const me = user({ file: 'one\n', ...files }, { OPENAI_API_KEY: KEY, ...env });
  write(me.home, { '.gitconfig': GIT_CONFIG, '.config/sbx/presets/scripted.yaml': PRESET });
  await me.host(GIT_INIT);
  const file = join(me.home, 'tasks.yaml');
  const save = (tasks, general = {}) =>
    write(me.home, { 'tasks.yaml': JSON.stringify({ preset: 'scripted', ...general, tasks }, null, 1) });
  /** Runs the file, and gives its tasks by id beside the status. */
  const batch = async (...flags) => {
    const run = await me.sbx(['batch', file, '--json', ...flags]);
    const rows = readRows(run.stdout);
    const states = rows.map(({ state }) => state).join(' ');
    return { ...run, rows, states, tasks: Object.fromEntries(rows.map((row) => [row.id, row])) };
  };
  return { ...me, file, save, batch, state: join(me.home, '.local/state/sbx') };
}

export const listFolder = (...parts) => (existsSync(join(...parts)) ? readdirSync(join(...parts)) : []);
