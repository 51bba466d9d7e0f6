import { writeFileSync } from 'node:fs';
import { build } from 'rolldown';
import { inlinePrograms } from './inline.js';
import { resolveInternalImports } from './internal-imports.js';
import { licenceNotices } from './licences.js';
import { escapeToAscii, exportConstantsDirectly, inlineRuntime } from './quick-chunks.js';

// These and all that they import make one chunk, whose compiled form is cached.
const EVERY_START =
  /(cli\/src\/program|core\/src\/(command\/(run|preset-command)|run\/hidden-variables-report))\.ts$/;

// What an agent's start loads besides. One chunk loads quicker than several.
const AGENT_START =
  /(core\/src\/(home\/setup\/read-setup|project\/undo\/record|plan\/agent-setup|run\/(bring-setup|certificates))|egress\/src\/certificates\/authority)\.ts$/;

// sbx reads no config that is code.
const NEVER_CALLED = 'cosmiconfig/dist/loaders.js';

/**
 * Bundles a package with all that it imports, split so that a command loads only its own code. The chunks are
 * CommonJS, because Node's module loader would add a third to the time of a start. `index.js` is the ES module.
 */
export async function bundle(
  name: string,
  entries: string[],
  constants: Record<string, string>,
): Promise<void> {
  const dir = `packages/${name}/dist`;
  const { output } = await build({
    input: entries.map((entry) => `packages/${name}/src/${entry}.ts`),
    platform: 'node',
    tsconfig: 'tsconfig.json',
    external: ['node:sqlite'],
    plugins: [
      resolveInternalImports,
      inlinePrograms,
      exportConstantsDirectly,
      inlineRuntime,
      escapeToAscii,
      {
        name: 'omit-never-called',
        load: (id) => (id.endsWith(NEVER_CALLED) ? '' : null),
      },
    ],
    transform: { define: constants },
    checks: { ineffectiveDynamicImport: false, pluginTimings: false },
    output: {
      dir,
      format: 'cjs',
      entryFileNames: '[name].cjs',
      chunkFileNames: (chunk) => (chunk.name === 'start' ? 'start.cjs' : '[name]-[hash].cjs'),
      codeSplitting: {
        groups: [
          { name: 'start', test: EVERY_START, priority: 1 },
          { name: 'agent-start', test: AGENT_START },
        ],
      },
      minify: true,
      keepNames: false,
      dynamicImportInCjs: false,
      comments: false,
    },
  });
  const chunks = output.filter((file) => file.type === 'chunk');
  const library = chunks.find(({ fileName }) => fileName === 'index.cjs');
  if (library) {
    writeFileSync(
      `${dir}/index.js`,
      `import bundle from './index.cjs';\nexport const { ${library.exports.join(', ')} } = bundle;\n`,
    );
  }
  writeFileSync(`${dir}/THIRD-PARTY-NOTICES`, licenceNotices(chunks.flatMap(({ moduleIds }) => moduleIds)));
}
