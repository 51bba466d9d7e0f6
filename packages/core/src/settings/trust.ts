import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../host/digest.js';
import { readUserText } from '../host/text-file.js';
import type { Host } from '../model/host.js';
import { loadState, saveState } from '../state/stored.js';
import { attempt } from '../text/errors.js';
import type { ConfigFile } from './config-file.js';
import { DEFINITIONS } from './definitions.js';
import { collectSetting, type Layer, type Settings } from './settings.js';

/** Splits a layer into the restrictions, which always apply, and descriptions of the grants, which need trust. */
export function splitByEffect(layer: Layer, project: string): { tightening: Layer; grants: string[] } {
  const settings: Record<string, unknown> = {};
  const grants: string[] = [];
  for (const [key, given] of Object.entries(layer.settings)) {
    const { list, tightens } = DEFINITIONS[key as keyof Settings];
    const values: unknown[] = [given].flat();
    const kept = values.filter((value) => tightens?.(value, project));
    if (kept.length > 0) settings[key] = list ? kept : kept[0];
    const section = layer.preset ? `presets.${layer.preset}.` : '';
    for (const value of values) {
      if (!tightens?.(value, project)) grants.push(`${section}${key} ${String(value)}`);
    }
  }
  return { tightening: { ...layer, settings: settings as Settings }, grants };
}

const recordOf = (file: string, host: Host): string =>
  join(host.folders.state, 'trust', `${digest(file)}.json`);

/** Covers the lists that the file names too, since a sandbox can edit those. */
export function contentDigest(config: ConfigFile): string {
  const lists = collectSetting(config.layers, 'allowFrom').map(({ value }) =>
    attempt(() => readUserText(value)),
  );
  return digest(JSON.stringify([config.content, ...lists]));
}

export const isTrusted = (config: ConfigFile, host: Host): boolean =>
  loadState<{ digest: string }>(recordOf(config.file, host))?.digest === contentDigest(config);

/** `shown` is the digest of the content that the user saw, which may be older than the file. */
export const trust = (file: string, shown: string, host: Host): void =>
  saveState(recordOf(file, host), { file, digest: shown });

export const revokeTrust = (file: string, host: Host): void => rmSync(recordOf(file, host), { force: true });
