import { dirname, join } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser/lib/esm/main.js';
import { isSeq } from 'yaml';
import { makePrivateFolder, realPath, replaceFile, stat } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { filesOf, searchConfigs, userConfigPlaces } from '#core/internal/settings.js';
import { blankJsonComments, parseData } from '#core/internal/text.js';

/** Works out the user's config with these values added. Returns a function that writes it and names the file. */
export function prepareSave(additions: Record<string, string[] | undefined>, host: Host): () => string {
  const places = userConfigPlaces(host);
  const [config] = searchConfigs(places, host, 'user');
  const file = config?.file ?? filesOf(places)[0] ?? join(host.folders.config, 'config.yaml');
  const present = (config?.layers[0]?.settings ?? {}) as Record<string, string[] | undefined>;
  const content = config?.content ?? '';
  const isBlank = parseData(content, file).data === null;
  const { document } = parseData(isBlank ? `${content}\nversion: 1\n`.trimStart() : content, file);

  for (const [key, values = []] of Object.entries(additions)) {
    const added = values.filter((value) => !present[key]?.includes(value));
    const list = document.get(key);
    if (isSeq(list)) list.items.push(...added.map((value) => document.createNode(value)));
    else if (added.length > 0) document.set(key, document.createNode([...(present[key] ?? []), ...added]));
  }
  let text = file.endsWith('.json') ? `${JSON.stringify(document, null, 2)}\n` : document.toString();
  if (blankJsonComments(content) !== content) text = editJson(content, additions, present);
  return () => {
    // Through any link, so that a config kept with the user's dotfiles stays there.
    const real = realPath(file);
    makePrivateFolder(dirname(real));
    replaceFile(real, text, (stat(real)?.mode ?? 0o600) & 0o777);
    return file;
  };
}

type Lists = Record<string, string[] | undefined>;

/** Adds to the text itself, so that its comments stay. */
function editJson(content: string, additions: Lists, present: Lists): string {
  const formattingOptions = { insertSpaces: true, tabSize: 2 };
  let text = content;
  const set = (path: (string | number)[], value: unknown): void => {
    text = applyEdits(text, modify(text, path, value, { formattingOptions }));
  };
  for (const [key, values = []] of Object.entries(additions)) {
    const added = values.filter((value) => !present[key]?.includes(value));
    if (isSeq(parseData(content, 'config').document.get(key))) {
      added.forEach((value) => set([key, -1], value));
    } else if (added.length > 0) set([key], [...(present[key] ?? []), ...added]);
  }
  return text;
}
