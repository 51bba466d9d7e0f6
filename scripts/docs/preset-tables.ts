import type { Preset } from '#core/preset/schema.js';
import { claimsOf } from '#testkit/conformance/claims.js';
import { markdownTable } from '../../packages/cli/src/commands/preset/authoring/readme.js';
import type { BundledPreset } from '../bundled-presets.js';
import { code, table } from './markdown.js';

/** The README's table. The tests require of each preset the claims that its row makes. */
export function agentsTable(presets: BundledPreset[]): string {
  const rows = presets.map(({ folder, preset }) => [
    `[${preset.title}](${folder}/README.md)`,
    code(preset.name),
    preset.testedWith,
    claimsOf(preset).join(', '),
    notesOn(preset).join(' '),
  ]);
  return table(['Agent', 'Preset', 'Version', 'Checks', 'Note'], rows);
}

/** The table of docs/presets.md. */
export function packagesTable(presets: BundledPreset[]): string {
  const rows = presets.map(({ folder, preset: { name, title, testedWith, providers, logins = {} } }) => [
    `@sbx/${name}`,
    `[${title}](../${folder}/README.md)`,
    testedWith,
    providers.length > 5
      ? `${providers.slice(0, 4).join(', ')}, +${providers.length - 4}`
      : providers.join(', '),
    Object.keys(logins).join(', '),
  ]);
  return markdownTable(['Package', 'Agent', 'Tested with', 'Providers', 'Logins'], rows);
}

function notesOn(preset: Preset): string[] {
  const { install = [], testedWith, test, yolo } = preset;
  const installed = install.flatMap((method) => ('version' in method && method.version) || []).at(0);
  const notes = [
    installed && installed !== testedWith && `\`sbx install\` gets ${installed}, which is untested.`,
    !claimsOf(preset).includes('task') && "The mock cannot play its vendor's service.",
    test?.needsAccount && 'Its full screen needs an account.',
    yolo?.byDefault === 'always' && 'It runs commands even without `--yolo`.',
  ];
  return notes.filter((note) => typeof note === 'string');
}
