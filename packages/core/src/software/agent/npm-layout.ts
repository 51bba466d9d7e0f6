import { basename, dirname, join } from 'node:path';
import { firstBytes, stat } from '../../host/files.js';
import { realPath } from '../../host/paths.js';
import { peekJson } from '../../host/read-file.js';
import { ancestors } from '../../model/paths.js';
import type { NpmInstall } from '../../preset/schema.js';
import { fillTemplate, type TemplateValues } from '../../text/template.js';

export interface NpmPackage {
  root: string;
  version?: string;
}

export const isNativeProgram = (path: string): boolean =>
  (stat(path)?.isFile() ?? false) && firstBytes(path).startsWith('\x7fELF');

/** The package of that name that a file belongs to. */
export function packageAround(file: string, name: string): NpmPackage | undefined {
  for (const root of ancestors(file).slice(0, 5)) {
    const manifest = peekJson<{ name?: string; version?: string }>(join(root, 'package.json'));
    if (manifest?.name === name) return { root, version: manifest.version };
  }
  return undefined;
}

export const processorSlots = (): TemplateValues => ({
  arch: process.arch,
  machine: process.arch === 'x64' ? 'x86_64' : 'aarch64',
});

/** The native program behind a wrapper or a stub. A dependency is looked for as Node would. */
export function nativeBinary(method: NpmInstall, root: string): string | undefined {
  const stores = [root, ...ancestors(root)].map((folder) => `${folder}/node_modules`);
  for (const path of fillTemplate(method.binary ?? [], processorSlots())) {
    for (const folder of path.startsWith('./') ? [root] : stores) {
      if (isNativeProgram(`${folder}/${path}`)) return realPath(`${folder}/${path}`);
    }
  }
  return undefined;
}

/** The folder that holds a package and all its dependencies. */
export function packageTree(root: string): string {
  const outermost = /^.*?\/node_modules(?=\/)/.exec(root)?.[0];
  // A global install nests its dependencies. Any other keeps them beside the package.
  return outermost === undefined || basename(dirname(outermost)) === 'lib' ? root : outermost;
}
