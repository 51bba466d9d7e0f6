import { settingsOf } from '#core/command/options.js';
import { print, printJson } from '#core/command/output.js';
import { findPreset, readCatalog } from '#core/preset/catalog.js';
import type { Preset } from '#core/preset/schema.js';
import type { Host } from '#core/host/host.js';
import { readConfiguration } from '#core/settings/layers.js';
import { latest } from '#core/settings/settings.js';
import { printable } from '#core/text/printable.js';
import type { Invocation } from '../define/definer.js';
import { checkBackend, checkCapture, type Check } from '../doctor/machine.js';
import { checkProtections } from '../doctor/protections.js';
import { agentStatus } from './presets.js';

export async function doctor({
  args: [name],
  options,
  command,
  host,
}: Invocation<{ json?: boolean }>): Promise<number> {
  const named = name === undefined ? undefined : await findPreset(name, host);
  const { layers } = await readConfiguration(settingsOf(command, host), host, named);
  const { check, engine } = await checkBackend(latest(layers, 'backend'), host);
  const checks = [check];
  if (check.status !== 'fail') {
    const image = engine && latest(layers, 'image');
    checks.push(...(await checkProtections({ backend: engine ?? 'bwrap', image }, host)));
    if (!engine) checks.push(await checkCapture());
  }
  // In a container, the agent comes with the image.
  if (!engine) {
    const presets = named ? [named] : (await readCatalog(host)).entries.map(({ preset }) => preset);
    checks.push(...presets.map((preset) => checkAgent(preset, host, named ? 'fail' : 'warn')));
  }
  if (options.json) printJson(checks);
  else print(checks.map(describe).join('\n'));
  return checks.some(({ status }) => status === 'fail') ? 1 : 0;
}

function checkAgent(preset: Preset, host: Host, severity: Check['status']): Check {
  const { problem, version, path } = agentStatus(preset, host);
  if (problem) return { name: preset.name, status: severity, detail: problem };
  return {
    name: preset.name,
    status: 'ok',
    detail: `${path}${version ? `, ${version}` : ''} (tested with ${preset.testedWith})`,
  };
}

const describe = ({ name, status, detail }: Check): string =>
  `${(status === 'fail' ? 'FAIL' : status).padEnd(5)}${name.padEnd(16)} ${detail
    .split('\n')
    .map(printable)
    .join(`\n${' '.repeat(22)}`)}`;
