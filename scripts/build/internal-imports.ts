import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Plugin } from 'rolldown';
import { parseSync } from 'rolldown/utils';

const PREFIX = '#core/internal/';

/**
 * Points each import from core's internal/ at the file that defines the name. A chunk would otherwise depend on
 * all that the file in internal/ re-exports, and a start would load most of sbx.
 */
export const resolveInternalImports: Plugin = {
  name: 'resolve-internal-imports',
  transform: {
    filter: { code: PREFIX },
    handler(source, id) {
      const imports = parseSync(id, source).module.staticImports;
      let code = source;
      for (const { moduleRequest, entries, start, end } of imports.reverse()) {
        if (!moduleRequest.value.startsWith(PREFIX)) continue;
        const origins = readOrigins(moduleRequest.value);
        const lines = entries
          .filter(({ isType }) => !isType)
          .map(({ importName: { name }, localName }) => {
            const origin =
              origins.get(name) ?? this.error(`${moduleRequest.value} does not re-export ${name}`);
            return `import { ${name} as ${localName.value} } from ${JSON.stringify(origin)};`;
          });
        code = code.slice(0, start) + lines.join('') + code.slice(end);
      }
      return code;
    },
  },
};

/** The file that each re-exported name comes from. */
function readOrigins(specifier: string): Map<string | null, string> {
  const file = resolve(specifier.replace('#core', 'packages/core/src').replace(/\.js$/, '.ts'));
  const entries = parseSync(file, readFileSync(file, 'utf8')).module.staticExports.flatMap(
    (each) => each.entries,
  );
  return new Map(
    entries.map(({ exportName, moduleRequest }) => [
      exportName.name,
      resolve(dirname(file), moduleRequest?.value ?? '').replace(/\.js$/, '.ts'),
    ]),
  );
}
