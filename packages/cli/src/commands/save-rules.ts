import { dirname, join } from 'node:path';
import { isSeq } from 'yaml';
import { makePrivateFolder, replaceFile, stat } from '#core/host/files.js';
import type { Host } from '#core/host/host.js';
import { realPath } from '#core/host/paths.js';
import { readConfigFile } from '#core/settings/config-file.js';
import { userConfigFiles } from '#core/settings/config-places.js';
import { parseData } from '#core/settings/document.js';

/** Works out the user's config with these values added. Returns a function that writes it and names the file. */
export function prepareSave(additions: Record<string, string[] | undefined>, host: Host): () => string {
  const [existing] = userConfigFiles(host);
  const file = existing ?? join(host.folders.config, 'config.yaml');
  const config = existing === undefined ? undefined : readConfigFile(existing, host, 'user');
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
  const text = file.endsWith('.json') ? `${JSON.stringify(document, null, 2)}\n` : document.toString();
  return () => {
    // Through any link, so that a config kept with the user's dotfiles stays there.
    const real = realPath(file);
    makePrivateFolder(dirname(real));
    replaceFile(real, text, (stat(real)?.mode ?? 0o600) & 0o777);
    return file;
  };
}
