import { print, printJson } from '#core/command/output.js';
import { findPreset, readCatalog } from '#core/preset/catalog.js';
import type { Preset } from '#core/preset/schema.js';
import type { Host } from '#core/host/host.js';
import { printable } from '#core/text/printable.js';
import type { Invocation } from '../define/definer.js';
import { checkCapture, checkBubblewrap, type Check } from '../doctor/machine.js';
import { checkProtections } from '../doctor/protections.js';
import { agentStatus } from './presets.js';

export async function doctor({
  args: [name],
  options,
  host,
}: Invocation<{ json?: boolean }>): Promise<number> {
  const presets =
    name === undefined
      ? (await readCatalog(host)).entries.map(({ preset }) => preset)
      : [await findPreset(name, host)];
  const bubblewrap = await checkBubblewrap(host);
  const checks = [
    bubblewrap,
    ...(bubblewrap.status === 'fail' || bubblewrap.name === 'engine'
      ? []
      : [...(await checkProtections(host)), await checkCapture()]),
    ...presets.map((preset) => checkAgent(preset, host, name === undefined ? 'warn' : 'fail')),
  ];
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
