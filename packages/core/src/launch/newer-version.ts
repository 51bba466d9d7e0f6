import { join } from 'node:path';
import type { Host } from '../model/host.js';
import type { Preset } from '../preset/schema.js';
import { loadState, saveState } from '../state/stored.js';
import { attempt } from '../text/errors.js';
import { printable } from '../text/printable.js';

/** How far the major, minor or patch number must have moved. Some agents count only in the last. */
const MUCH_NEWER = [1, 10, 50];

function isMuchNewer(version: string, than: string): boolean {
  const [have, known] = [version, than].map((text) => text.split('.').map((part) => parseInt(part, 10)));
  for (const [index, enough] of MUCH_NEWER.entries()) {
    const step = (have?.[index] ?? 0) - (known?.[index] ?? 0);
    if (step !== 0) return step >= enough;
  }
  return false;
}

/** Suggests the test once, and again only for a version that is much newer than that one. */
export function suggestPresetTest(version: string, preset: Preset, host: Host): string | undefined {
  if (!isMuchNewer(version, preset.testedWith)) return undefined;
  const file = join(host.folders.state, 'suggested-tests', `${preset.name}.json`);
  const told = attempt(() => loadState<{ agentVersion: unknown }>(file))?.agentVersion;
  if (typeof told === 'string' && !isMuchNewer(version, told)) return undefined;
  attempt(() => saveState(file, { agentVersion: version }));
  return printable(
    `${preset.title} ${version} is untested: its preset was checked against ${preset.testedWith}. ` +
      `To see whether it still fits: ${host.sbx} preset test ${preset.name}`,
  );
}
