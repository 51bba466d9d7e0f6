import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { checkout, read, sbxBin } from '../support/machine.ts';
import { needs, toolBin, toolPrefix } from '../support/tools.ts';

/** Every preset in the repository, so that a new one is tested with no edit here. */
export const presets = readdirSync(join(checkout, 'presets')).map((name) =>
  JSON.parse(read(checkout, 'presets', name, 'dist/preset.json')),
);

const pinned = read(checkout, 'scripts/install-test-tools');
const isPinned = ({ command }) => new RegExp(`^${command} +(npm|conda)`, 'm').test(pinned);

export const needsAgent = (preset) => needs('node', 'tmux', ...(isPinned(preset) ? [preset.command] : []));

/** A PATH with the agent on it. One that the test tools do not pin is installed by sbx, at its tested version. */
export function pathWith(preset, lab) {
  const folder = isPinned(preset) ? toolBin(preset.command) : installed(preset);
  return [folder, lab.env.PATH, toolBin('node'), toolBin('bun')].join(':');
}

function installed({ name, testedWith }) {
  const data = toolPrefix(`${name}-${testedWith}`);
  const bin = join(data, 'sbx/agents', name, 'bin');
  const env = { ...process.env, XDG_DATA_HOME: data };
  if (!existsSync(bin)) execFileSync(process.execPath, [sbxBin, 'install', name], { env });
  return bin;
}
