import { mkdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { print } from '#core/internal/command.js';
import { expandPath, lstat, readUserText, removeTree, sbxVersion } from '#core/internal/host.js';
import { ancestors, type Host } from '#core/internal/model.js';
import {
  bundledPresets,
  checkedPreset,
  draftOf,
  namesOf,
  openPresetFile,
  presetsByName,
  readCatalog,
  type Preset,
} from '#core/internal/preset.js';
import { printable, quoted, SbxError, shellWord } from '#core/internal/text.js';
import type { Invocation } from '../../invocation.js';
import { readmeOf } from './readme.js';
import { binText, manifestOf, starterPreset, starterReadme } from './starter.js';

// The other packages of the @sbx scope, and words that are not text in YAML.
const RESERVED = ['core', 'cli', 'egress', 'testkit', 'run', 'true', 'false', 'null'];

/** `sbx preset new`. It writes one new folder and changes nothing else. */
export async function scaffold({
  args: [given = ''],
  options,
  host,
}: Invocation<{ from?: string }>): Promise<void> {
  const name = given.replace(/^sbx-preset-/, '');
  refuseName(name);
  const repository = sbxRepository(host);
  const folder = repository ? join(repository, 'presets', name) : join(host.cwd, name);
  if (lstat(folder)) {
    throw new SbxError('bad-input', `${quoted(folder)} exists. Choose another name, or remove it.`);
  }
  const packageName = repository ? `@sbx/${name}` : `sbx-preset-${name}`;
  const core = repository ? '../../packages/core' : 'node_modules/@sbx/core';
  const body = options.from
    ? renamed(expandPath(options.from, host.cwd, host.home), name)
    : starterPreset(name);
  const known = presetsByName(await readCatalog(host));

  mkdirSync(folder);
  try {
    const file = join(folder, 'preset.yaml');
    writeFileSync(file, `# yaml-language-server: $schema=${core}/dist/preset.schema.json\n${body}`);
    const preset: Preset = checkedPreset(draftOf(openPresetFile(file), known));
    const manifest = manifestOf(preset, packageName, sbxVersion());
    writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
    writeFileSync(join(folder, 'bin.cjs'), binText(name), { mode: 0o755 });
    writeFileSync(join(folder, 'README.md'), (repository ? readmeOf : starterReadme)(preset, packageName));
  } catch (error) {
    removeTree(folder);
    throw error;
  }
  const path = shellWord(`./${relative(host.cwd, folder)}`.replace('./../', '../'));
  const steps = [
    `${host.sbx} preset validate ${path}`,
    `${host.sbx} preset test ${path}`,
    ...(repository
      ? [`npm run generate${repository === host.cwd ? '' : ` --prefix ${shellWord(repository)}`}`]
      : []),
  ];
  print(`Made ${packageName} in ${printable(folder)}. Edit its preset.yaml, then:\n  ${steps.join('\n  ')}`);
}

function refuseName(name: string): void {
  if (!/^[a-z][a-z0-9-]{0,63}$/.test(name)) {
    throw new SbxError(
      'bad-input',
      `${quoted(name)} cannot name a preset. Use a lower-case letter, then more of them, digits and dashes.`,
    );
  }
  if (RESERVED.includes(name) || bundledPresets().some(({ preset }) => namesOf(preset).includes(name))) {
    throw new SbxError('bad-input', `the name ${quoted(name)} is taken. Choose another.`);
  }
}

const sbxRepository = ({ cwd }: Host): string | undefined =>
  [cwd, ...ancestors(cwd)].find(
    (folder) => lstat(join(folder, 'presets')) && lstat(join(folder, 'packages/core/src/preset/schema.ts')),
  );

/** A draft's text, comments and all, under the new name. */
function renamed(file: string, name: string): string {
  // A syntax error is then reported against the user's file, and not against the copy.
  openPresetFile(file);
  const text = readUserText(file).replace(/^# yaml-language-server:.*\n/, '');
  if (/^name:/m.test(text)) return text.replace(/^name:.*/m, `name: ${name}`);
  throw new SbxError(
    'bad-input',
    `${quoted(file)} has no line that starts with "name:". Give a YAML preset, as printed by learn.`,
  );
}
