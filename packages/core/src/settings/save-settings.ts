import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { applyEdits, modify } from 'jsonc-parser/lib/esm/main.js';
import { isMap, isSeq, type Document } from 'yaml';
import { makePrivateFolder, replaceFile, stat } from '../host/files.js';
import { realPath } from '../host/paths.js';
import { identifyRepository } from '../host/repository.js';
import type { Host } from '../model/host.js';
import type { KeyPath } from '../text/data-values.js';
import { parseData } from '../text/document.js';
import { blankJsonComments } from '../text/document-syntax.js';
import { checkConfigFile } from './config-file.js';
import { filesOf, userConfigPlaces } from './config-places.js';
import { searchConfigs } from './config-search.js';
import type { Settings } from './settings.js';

type Edit = [path: KeyPath, value: unknown];

/**
 * Works out the user's config with these settings added: lists grow, and single values are replaced. With `project`,
 * they hold for its repository alone, in all of its work trees. Returns a function that writes the file and names it.
 */
export function prepareSave(additions: Settings, host: Host, project?: string): () => string {
  const places = userConfigPlaces(host);
  const [config] = searchConfigs(places, host, 'user');
  const file = config?.file ?? filesOf(places)[0] ?? join(host.folders.config, 'config.yaml');
  const content = config?.content ?? '';
  const isBlank = parseData(content, file).data === null;
  const { document } = parseData(isBlank ? `${content}\nversion: 1\n`.trimStart() : content, file);

  const repository = project && identifyRepository(project);
  const section = config?.repositories.find(({ path }) => path === repository);
  const place = repository ? ['repositories', section?.key ?? repository] : [];
  const present = (repository ? section : config)?.layers[0]?.settings ?? {};
  const edits = listEdits(document, place, additions, present);

  for (const [path, value] of edits) document.setIn(path, document.createNode(value));
  let text = file.endsWith('.json') ? `${JSON.stringify(document, null, 2)}\n` : document.toString();
  if (!isBlank && blankJsonComments(content) !== content) text = editJson(content, edits);
  // A file that no longer loads would stop every run.
  checkConfigFile({ file, text, parsed: parseData(text, file) }, host, 'user');
  return () => {
    // Through any link, so that a config kept with the user's dotfiles stays there.
    const real = realPath(file);
    makePrivateFolder(dirname(real));
    replaceFile(real, text, (stat(real)?.mode ?? 0o600) & 0o777);
    return file;
  };
}

function listEdits(document: Document, place: string[], additions: Settings, present: Settings): Edit[] {
  const sections = place
    .map((_, index) => place.slice(0, index + 1))
    .filter((path) => !isMap(document.getIn(path)))
    .map((path): Edit => [path, {}]);
  const values = Object.entries(additions).flatMap(([key, value]): Edit[] => {
    const path = [...place, key];
    if (!Array.isArray(value)) return value === undefined ? [] : [[path, value]];
    const known = (present[key as keyof Settings] ?? []) as unknown[];
    const added = value.filter((item) => !known.some((other) => isDeepStrictEqual(item, other)));
    const list = document.getIn(path);
    if (isSeq(list)) return added.map((item, index) => [[...path, list.items.length + index], item]);
    return added.length > 0 ? [[path, [...known, ...added]]] : [];
  });
  return [...sections, ...values];
}

/** Adds to the text itself, so that its comments stay. */
function editJson(content: string, edits: Edit[]): string {
  const formattingOptions = { insertSpaces: true, tabSize: 2 };
  return edits.reduce(
    (text, [path, value]) => applyEdits(text, modify(text, [...path], value, { formattingOptions })),
    content,
  );
}
