import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { build, type Plugin } from 'rolldown';

const CALL = /\binline(File|Bundle)\(\s*'([^']+)',\s*import\.meta\.url,?\s*\)/g;

/** Replaces the calls of core's `inlineFile` and `inlineBundle` with their results. */
export const inlinePrograms: Plugin = {
  name: 'inline-programs',
  transform: {
    filter: { code: /\binline(File|Bundle)\(/ },
    async handler(source, id) {
      let code = source;
      for (const [call, kind, path = ''] of source.matchAll(CALL)) {
        const file = resolve(dirname(id), path);
        const text = kind === 'File' ? readFileSync(file, 'utf8') : await bundleProgram(file);
        code = code.replace(call, () => JSON.stringify(text));
      }
      return code;
    },
  },
};

async function bundleProgram(entry: string): Promise<string> {
  const { output } = await build({
    input: entry,
    platform: 'node',
    // These programs run on an image's Node, which may be older than the one that sbx needs.
    transform: { target: 'node18' },
    write: false,
    output: { format: 'cjs', minify: true, comments: false },
  });
  return output[0].code;
}
