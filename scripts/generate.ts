// Writes every file that follows from the presets and the tables of options. With `--check` it only names those that are stale.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { readmeOf } from '../packages/cli/src/commands/preset/authoring/readme.js';
import { readBundledPresets } from './bundled-presets.js';
import { agentsTable, packagesTable } from './docs/preset-tables.js';
import { writeReference } from './docs/reference.js';

process.chdir(`${import.meta.dirname}/..`);
const read = (file: string): string => (existsSync(file) ? readFileSync(file, 'utf8') : '');
const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
const sorted = (entries: object): object =>
  Object.fromEntries(Object.entries(entries).sort(([a], [b]) => a.localeCompare(b, 'en')));

const presets = readBundledPresets().map(({ folder, preset }) => ({
  folder,
  preset,
  manifest: JSON.parse(read(`${folder}/package.json`)),
}));

// A reviewer should be able to read a preset in a minute.
const MAX_LINES = 163;
for (const file of presets.map(({ folder }) => `${folder}/preset.yaml`)) {
  if (read(file).trimEnd().split('\n').length <= MAX_LINES) continue;
  console.error(`${file} has more than ${MAX_LINES} lines. Share what repeats, with dialects or groups.`);
  process.exitCode = 1;
}

const wanted = new Map([['docs/reference.md', await writeReference()]]);
for (const { folder, preset, manifest } of presets) {
  wanted.set(`${folder}/README.md`, readmeOf(preset, manifest.name));
  wanted.set(
    `${folder}/package.json`,
    json({ ...manifest, description: `Run ${preset.title} in a sandbox` }),
  );
}

const tables = { 'docs/presets.md': packagesTable(presets), 'README.md': agentsTable(presets) };
for (const [file, text] of Object.entries(tables)) {
  const marked = /(<!-- generated -->).*(<!-- end -->)/s;
  wanted.set(
    file,
    read(file).replace(marked, (_, start, end) => `${start}\n\n${text}\n\n${end}`),
  );
}

// The CLI depends on each preset, and `npm ci` refuses a workspace that the lock file lacks.
const cli = JSON.parse(read('packages/cli/package.json'));
const lock = JSON.parse(read('package-lock.json'));
cli.dependencies = sorted({
  '@sbx/core': cli.dependencies['@sbx/core'],
  ...Object.fromEntries(presets.map(({ manifest }) => [manifest.name, `^${manifest.version}`])),
});
lock.packages['packages/cli'].dependencies = cli.dependencies;
for (const { folder, manifest } of presets) {
  const { name, version, license, dependencies, bin, engines } = manifest;
  lock.packages[`node_modules/${name}`] ??= { resolved: folder, link: true };
  lock.packages[folder] ??= { name, version, license, dependencies, bin, engines };
}
wanted.set('packages/cli/package.json', json(cli));
wanted.set('package-lock.json', json({ ...lock, packages: sorted(lock.packages) }));

for (const [file, text] of wanted) {
  const formatted = file.endsWith('.md')
    ? await format(text, { ...(await resolveConfig(file)), filepath: file })
    : text;
  if (formatted === read(file)) continue;
  if (process.argv.includes('--check')) {
    console.error(`${file} is stale. Run: npm run generate`);
    process.exitCode = 1;
  } else {
    writeFileSync(file, formatted);
    console.log(`wrote ${file}`);
  }
}
