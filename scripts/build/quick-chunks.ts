import type { Plugin } from 'rolldown';
import { parseAst } from 'rolldown/parseAst';

const GETTER =
  /^Object\.defineProperty\(exports, ("[\w$]+"), \{\s*enumerable: true,\s*get: function\s*\(\) \{\s*return ([\w$]+);\s*\}\s*\}\);$/;

/** rolldown gives each export of a shared chunk a getter. Loading hundreds of them would be 2% of a start. */
export const exportConstantsDirectly: Plugin = {
  name: 'export-constants-directly',
  renderChunk(code) {
    const { body } = parseAst(code);
    const constants = new Set(
      body.flatMap((statement) => {
        if (statement.type === 'FunctionDeclaration') return statement.id?.name ?? [];
        if (statement.type !== 'VariableDeclaration' || statement.kind !== 'const') return [];
        return statement.declarations.flatMap(({ id }) => (id.type === 'Identifier' ? id.name : []));
      }),
    );
    let [result, copiedUpTo] = ['', 0];
    for (const { start, end } of body) {
      const [, name, value = ''] = GETTER.exec(code.slice(start, end)) ?? [];
      if (!constants.has(value)) continue;
      result += `${code.slice(copiedUpTo, start)}exports[${name}] = ${value};`;
      copiedUpTo = end;
    }
    return result + code.slice(copiedUpTo);
  },
};

/** rolldown keeps its few helpers in a chunk of their own, which every start would have to find and load. */
export const inlineRuntime: Plugin = {
  name: 'inline-runtime',
  generateBundle(_, files) {
    const chunks = Object.values(files).filter((file) => file.type === 'chunk');
    const runtime = chunks.find(({ name }) => name === 'rolldown-runtime');
    if (!runtime) return;
    const inlined = `(exports=>{${runtime.code}\nreturn exports})({})`;
    for (const chunk of chunks.filter(({ name }) => ['start', 'agent-start'].includes(name))) {
      chunk.code = chunk.code.replace(`require("./${runtime.fileName}")`, () => inlined);
    }
  },
};

/** One character beyond ASCII makes V8 decode a whole chunk slowly, and keep it at two bytes a character. */
export const escapeToAscii: Plugin = {
  name: 'escape-to-ascii',
  generateBundle(_, files) {
    const start = files['start.cjs'];
    if (start?.type !== 'chunk') return;
    start.code = start.code.replace(
      /[\u0080-\uffff]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
  },
};
