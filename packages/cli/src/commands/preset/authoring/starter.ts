import { inlineFile } from '#core/internal/host.js';
import type { Preset } from '#core/internal/preset.js';

/** The part of a preset that no run can reveal, as comments to fill in. */
export const LEFT_TO_WRITE = `# Switches that turn off telemetry and updates:
# env: { AGENT_TELEMETRY: '0' }
# First-run files for the private home. The briefing tells the model what its sandbox allows.
# files:
#   .agent/settings.json: { onboarded: true }
#   .agent/AGENTS.md: '{briefing}'
# copyIn:
#   .agent/skills: skills
# Project files from which the agent takes commands. They are read-only in every sandbox.
# hostRun:
#   .agent/hooks.json: the agent runs these hooks
`;

export const starterPreset = (name: string): string => `schemaVersion: 1
name: ${name}
title: ${name}
testedWith: 0.0.0
command: ${name}
# How to recognise the install, if the command on PATH is not all of it:
# install:
#   - { npm: '@example/agent', node: '20' }

providers: [openai]
# Other hosts that the agent cannot work without:
# allow:
#   api.example.com: checks the licence
# Hosts that it tries and does not need:
# exclude:
#   telemetry.example.com: usage metrics

${LEFT_TO_WRITE}
arguments:
  # yolo: [--yes]
  headless: [-p, '{prompt}']
`;

/** Outside the repository nothing would regenerate a list of hosts, so this points to the data. */
export const starterReadme = ({ name, title }: Preset, packageName: string): string => `# ${packageName}

Runs ${title} in the sbx sandbox. [preset.yaml](preset.yaml) holds all that it allows, each with its reason.

\`\`\`sh
npx ${packageName}
\`\`\`

With \`@sbx/cli\` and this package installed, \`sbx run ${name}\` does the same, \`sbx preset show ${name}\` lists what it
allows, and \`sbx preset test ${name}\` checks it against the version that you have.
`;

// Every bin starts alike, so a new one takes the start of sbx's own.
const BIN_START = inlineFile('../../../../bin/sbx.cjs', import.meta.url).replace(/^require.*\n/m, '');

export const binText = (name: string): string =>
  `${BIN_START}require('@sbx/core/bin').runPreset('${name}');\n`;

export const manifestOf = ({ name, title }: Preset, packageName: string, version: string): object => ({
  name: packageName,
  version,
  description: `Run ${title} in a sandbox`,
  license: 'MIT',
  type: 'module',
  engines: { node: '>=20.19' },
  bin: { [`sbx-${name}`]: 'bin.cjs' },
  files: ['bin.cjs', 'dist', 'preset.yaml'],
  dependencies: { '@sbx/core': `^${version}` },
  publishConfig: { access: 'public' },
});
