import { dirname, join } from 'node:path';
import type { Host } from '../model/host.js';
import { namesOf, type CatalogEntry } from './bundled.js';
import { noSuchPreset, readCatalog } from './catalog.js';
import { presetFileAt, presetFileIn } from './places.js';
import { practiceProblems } from './practice.js';
import { describeProblems, draftOf, openPresetFile } from './read.js';
import type { Preset } from './schema.js';
import { presetsByName, type Catalog } from './third-party.js';

export interface PresetValidation {
  file: string;
  /** Missing when the file breaks the format. */
  preset?: Preset;
  /** It is in the catalogue, so the user or sbx put it there and no project did. */
  isInstalled: boolean;
  /** Of format and of practice, each with its line. */
  problems: string[];
}

/** Checks a preset's source. It may be a project's file, so what comes back must not be given to a real run. */
export async function validatePreset(nameOrPath: string, host: Host): Promise<PresetValidation> {
  const catalog = await readCatalog(host);
  const file = sourceOf(nameOrPath, catalog, host);
  const draft = draftOf(openPresetFile(file), presetsByName(catalog));
  const problems = describeProblems({
    ...draft,
    problems: [...draft.problems, ...practiceProblems(draft.data)],
  });
  const unusable = catalog.broken.find((source) => source.file === file && problems.length === 0);
  return {
    file,
    isInstalled: catalog.entries.some((entry) => sourceFileOf(entry) === file),
    preset: draft.problems.length === 0 ? (draft.data as Preset) : undefined,
    problems: unusable
      ? [unusable.problem]
      : problems.sort((a, b) => a.localeCompare(b, 'en', { numeric: true })),
  };
}

/** A bundled preset's YAML may be ahead of its build. */
const sourceFileOf = ({ file }: CatalogEntry): string =>
  (file.endsWith('/dist/preset.json') && presetFileIn(dirname(dirname(file)))) || file;

function sourceOf(word: string, catalog: Catalog, host: Host): string {
  const entry = catalog.entries.find(({ preset }) => namesOf(preset).includes(word));
  const file =
    (entry && sourceFileOf(entry)) ??
    presetFileAt(word, host) ??
    catalog.broken.find(({ stem }) => stem === word)?.file ??
    presetFileIn(join(host.cwd, word));
  if (file) return file;
  throw noSuchPreset(word, catalog);
}
