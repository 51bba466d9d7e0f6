import { dirname, join, relative } from 'node:path';
import { parseSync, Visitor } from 'rolldown/utils';

const CORE = 'packages/core/src';

/** Core's folders. Each may import only from the rows below its own. `.` holds the public entries. */
const ROWS = [
  ['.', 'internal'],
  ['command'],
  ['launch'],
  [
    'run',
    'backends/bwrap',
    'backends/container',
    'workspaces/direct',
    'workspaces/commit',
    'workspaces/review',
  ],
  ['plan', 'login'],
  ['home', 'software'],
  ['project'],
  ['policy'],
  ['settings'],
  ['preset'],
  ['catalog'],
  ['state'],
  ['host'],
  ['model'],
  ['text'],
];

/** Every module that a file names, in types and `import()` too. */
export function importsOf(file: string, text: string): string[] {
  const specifiers: string[] = [];
  const collect = ({ source }: { source: object | null }): void => {
    if (source && 'value' in source && typeof source.value === 'string') specifiers.push(source.value);
  };
  new Visitor({
    ImportDeclaration: collect,
    ExportNamedDeclaration: collect,
    ExportAllDeclaration: collect,
    ImportExpression: collect,
    TSImportType: collect,
  }).visit(parseSync(file, text).program);
  return specifiers;
}

/** Why a file may not import this, if it may not. */
export function importProblem(file: string, specifier: string): string | undefined {
  const target = resolveInCore(file, specifier);
  if (target === undefined) return undefined;
  if (!file.startsWith(`${CORE}/`)) {
    return target.startsWith('internal/')
      ? undefined
      : 'Export it from a file in #core/internal, and import that.';
  }
  const [own, other] = [folderOf(relative(CORE, file)), folderOf(target)];
  if (!own || !other) return 'Add the new folder to the rows in scripts/layers/rules.ts.';
  if (own === other || rowOf(own) < rowOf(other)) return undefined;
  return `${other}/ is not below ${own}/. Move what both need to a lower row, or hand it in from a higher one.`;
}

function resolveInCore(file: string, specifier: string): string | undefined {
  if (specifier.startsWith('#core/')) return specifier.slice('#core/'.length);
  const path = specifier.startsWith('.') ? join(dirname(file), specifier) : '';
  return path.startsWith(`${CORE}/`) ? relative(CORE, path) : undefined;
}

const folderOf = (path: string): string | undefined =>
  path.includes('/') ? ROWS.flat().find((folder) => path.startsWith(`${folder}/`)) : '.';

const rowOf = (folder: string): number => ROWS.findIndex((row) => row.includes(folder));
