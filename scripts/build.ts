// Builds every package into its dist folder. `--no-types` leaves out the declarations, for a quick loop.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { toJsonSchema } from '@valibot/to-json-schema';
import { presetSchema } from '#core/preset/schema.js';
import { configJsonSchema } from '#core/settings/json-schema.js';
import { batchJsonSchema } from '../packages/cli/src/commands/batch/json-schema.js';
import { readBundledPresets } from './bundled-presets.js';
import { bundle } from './build/bundle.js';
import { writeDeclarations } from './build/declarations.js';

process.chdir(`${import.meta.dirname}/..`);
const writeJson = (file: string, value: unknown): void => writeFileSync(file, JSON.stringify(value));
const foldersIn = (parent: string): string[] =>
  readdirSync(parent)
    .map((name) => `${parent}/${name}`)
    .filter((folder) => existsSync(`${folder}/package.json`));

const presets = readBundledPresets();
for (const folder of [...foldersIn('packages'), ...foldersIn('presets')]) {
  rmSync(`${folder}/dist`, { recursive: true, force: true });
  mkdirSync(`${folder}/dist`);
  copyFileSync('LICENSE', `${folder}/dist/LICENSE`);
}
for (const { folder, preset } of presets) writeJson(`${folder}/dist/preset.json`, preset);
writeJson('packages/core/dist/config.schema.json', configJsonSchema());
writeJson('packages/core/dist/batch.schema.json', batchJsonSchema());
writeJson('packages/core/dist/preset.schema.json', toJsonSchema(presetSchema, { errorMode: 'ignore' }));

const { version } = JSON.parse(readFileSync('packages/core/package.json', 'utf8')) as { version: string };
const agentFiles = presets.flatMap(({ preset }) =>
  Object.entries(preset.hostRun ?? {}).map(([path, why]) => ({ path, why })),
);
const constants = { SBX_VERSION: JSON.stringify(version), SBX_AGENT_FILES: JSON.stringify(agentFiles) };

await Promise.all([
  bundle('egress', ['index'], constants),
  bundle('core', ['index', 'bin'], constants),
  bundle('cli', ['cli'], constants),
  bundle('testkit', ['index'], constants),
]);
if (!process.argv.includes('--no-types')) writeDeclarations(['egress', 'core', 'testkit']);
