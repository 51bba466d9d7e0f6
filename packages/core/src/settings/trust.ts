import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../host/files.js';
import type { Host } from '../host/host.js';
import { digest, load, store } from '../host/stored.js';
import type { ConfigFile } from './config-file.js';
import { DEFINITIONS } from './definitions.js';
import { gather, type Layer, type Settings } from './settings.js';
import { readUserText } from './text-file.js';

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
  const lists = gather(config.layers, 'allowFrom').map(({ value }) => attempt(() => readUserText(value)));
  return digest(JSON.stringify([config.content, ...lists]));
}

export const isTrusted = (config: ConfigFile, host: Host): boolean =>
  load<{ digest: string }>(recordOf(config.file, host))?.digest === contentDigest(config);

/** `shown` is the digest of the content that the user saw, which may be older than the file. */
export const trust = (file: string, shown: string, host: Host): void =>
  store(recordOf(file, host), { file, digest: shown });

export const revokeTrust = (file: string, host: Host): void => rmSync(recordOf(file, host), { force: true });
