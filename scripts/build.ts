// Builds every package into its dist folder. `--no-types` leaves out the declarations, for a quick loop.
// `--presets` renews an earlier build after only presets have changed.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { toJsonSchema } from '@valibot/to-json-schema';
import { presetSchema, type Preset } from '#core/preset/schema.js';
import { describeSteeringVariables } from '#core/project/steering-variables.js';
import { configJsonSchema } from '#core/settings/json-schema.js';
import { batchJsonSchema } from '../packages/cli/src/commands/batch/json-schema.js';
import { readBundledPresets } from './bundled-presets.js';

process.chdir(`${import.meta.dirname}/..`);
const writeJson = (file: string, value: unknown): void => writeFileSync(file, JSON.stringify(value));
const foldersIn = (parent: string): string[] =>
  readdirSync(parent)
    .map((name) => `${parent}/${name}`)
    .filter((folder) => existsSync(`${folder}/package.json`));

const presets = readBundledPresets();
const agentFiles = presets.flatMap(({ preset }) => [
  ...Object.entries(preset.hostRun ?? {}).map(([path, why]) => ({ path, why })),
  describeSteeringVariables(preset),
]);
const listVendorKeys = ({ vendorProviders = {} }: Preset): string[] =>
  Object.values(vendorProviders).flatMap(({ key }) => key ?? []);
const bundledPartOf = (preset: Preset): unknown[] => [
  preset.hostRun,
  describeSteeringVariables(preset),
  listVendorKeys(preset),
];
const isRenewal = process.argv.includes('--presets');
// The bundles hold every preset's hostRun, steering variables and vendors' keys, and nothing else of a preset.
const areBundlesCurrent =
  isRenewal &&
  presets.every(({ folder, preset }) => {
    const built = `${folder}/dist/preset.json`;
    return (
      existsSync(built) &&
      isDeepStrictEqual(bundledPartOf(JSON.parse(readFileSync(built, 'utf8'))), bundledPartOf(preset))
    );
  });

for (const folder of [...(isRenewal ? [] : foldersIn('packages')), ...foldersIn('presets')]) {
  rmSync(`${folder}/dist`, { recursive: true, force: true });
  mkdirSync(`${folder}/dist`);
  copyFileSync('LICENSE', `${folder}/dist/LICENSE`);
}
writeJson('packages/core/dist/config.schema.json', configJsonSchema());
writeJson('packages/core/dist/batch.schema.json', batchJsonSchema());
writeJson('packages/core/dist/preset.schema.json', toJsonSchema(presetSchema, { errorMode: 'ignore' }));

const { version } = JSON.parse(readFileSync('packages/core/package.json', 'utf8')) as { version: string };
const constants = {
  SBX_VERSION: JSON.stringify(version),
  SBX_AGENT_FILES: JSON.stringify(agentFiles),
  SBX_VENDOR_KEYS: JSON.stringify(presets.flatMap(({ preset }) => listVendorKeys(preset))),
};

if (!areBundlesCurrent) {
  const { bundle } = await import('./build/bundle.js');
  await Promise.all([
    bundle('egress', ['index'], constants),
    bundle('core', ['index', 'bin'], constants),
    bundle('cli', ['cli'], constants),
    bundle('testkit', ['index'], constants),
  ]);
}
// Only now, so that a renewal which was interrupted is made again.
for (const { folder, preset } of presets) writeJson(`${folder}/dist/preset.json`, preset);
if (!isRenewal && !process.argv.includes('--no-types')) {
  const { writeDeclarations } = await import('./build/declarations.js');
  writeDeclarations(['egress', 'core', 'testkit']);
}
