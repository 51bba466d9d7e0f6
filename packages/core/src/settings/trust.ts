import { rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { digest } from '../host/digest.js';
import { listFolder } from '../host/files.js';
import { realPath } from '../host/paths.js';
import { identifyRepository } from '../host/repository.js';
import { readUserText } from '../host/text-file.js';
import type { Host } from '../model/host.js';
import { isWithin } from '../model/paths.js';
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

/** One record serves the file at the same place in each work tree of the repository. */
const sharedRecordOf = (file: string, project: string, host: Host): string =>
  recordOf(JSON.stringify([identifyRepository(project), relative(project, file)]), host);

/** A relative path that leaves the project means another folder in another work tree, and the user never saw that one. */
function digestWithOutsidePaths(config: ConfigFile, content: string, project: string): string {
  const paths = config.layers
    .flatMap(({ settings }) => Object.entries(settings))
    .filter(([key]) => DEFINITIONS[key as keyof Settings].isPath)
    .flatMap(([, value]) => [value].flat().map((path) => realPath(String(path))));
  return digest(JSON.stringify([content, ...paths.filter((path) => !isWithin(path, project))]));
}

export function isTrusted(config: ConfigFile, project: string, host: Host): boolean {
  const content = contentDigest(config);
  const stored = (record: string): string | undefined => loadState<{ digest: string }>(record)?.digest;
  return (
    stored(recordOf(config.file, host)) === content ||
    stored(sharedRecordOf(config.file, project, host)) === digestWithOutsidePaths(config, content, project)
  );
}

/** `shown` is the digest of the content that the user saw, which may be older than the file. */
export function trust(config: ConfigFile, shown: string, project: string, host: Host): void {
  const { file } = config;
  // The file's own record lets work trees on different branches each keep their trust.
  saveState(recordOf(file, host), { file, digest: shown });
  saveState(sharedRecordOf(file, project, host), { digest: digestWithOutsidePaths(config, shown, project) });
}

/** Ends the trust in every work tree of the repository. */
export function revokeTrust(file: string, project: string, host: Host): void {
  const folder = dirname(recordOf(file, host));
  const ending = `/${relative(project, file)}`;
  const repository = identifyRepository(project);
  const ofWorkTrees = listFolder(folder)
    .map((name) => join(folder, name))
    .filter((record) => {
      const other = attempt(() => loadState<{ file?: string }>(record))?.file;
      return other?.endsWith(ending) && identifyRepository(other.slice(0, -ending.length)) === repository;
    });
  for (const record of [recordOf(file, host), sharedRecordOf(file, project, host), ...ofWorkTrees]) {
    rmSync(record, { force: true });
  }
}
