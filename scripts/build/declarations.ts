import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** Gives each library the declarations that its index leads to, and no others. */
export function writeDeclarations(names: string[]): void {
  const all = mkdtempSync(join(tmpdir(), 'sbx-types-'));
  try {
    const flags = [
      '--noEmit',
      'false',
      '--declaration',
      '--emitDeclarationOnly',
      '--noCheck',
      '--rootDir',
      'packages',
    ];
    execFileSync('node_modules/.bin/tsc', [...flags, '--outDir', all], { stdio: 'inherit' });
    for (const name of names) copyReachable(join(all, name, 'src'), `packages/${name}/dist/types`);
  } finally {
    rmSync(all, { recursive: true });
  }
}

function copyReachable(from: string, to: string): void {
  const files = new Set(['index.d.ts']);
  for (const file of files) {
    mkdirSync(dirname(join(to, file)), { recursive: true });
    copyFileSync(join(from, file), join(to, file));
    for (const [, specifier = ''] of readFileSync(join(from, file), 'utf8').matchAll(
      /(?:from |import\()['"]([^'"]+)['"]/g,
    )) {
      if (specifier.startsWith('.')) files.add(join(dirname(file), specifier.replace(/\.js$/, '.d.ts')));
      else if (!/^(node:|@sbx\/)/.test(specifier)) {
        throw new Error(`${to}/${file} needs ${specifier}, which users do not have`);
      }
    }
  }
}
