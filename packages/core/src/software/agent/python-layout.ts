import { basename, join } from 'node:path';
import { listFolder, lstat } from '../../host/files.js';
import { peekText } from '../../host/read-file.js';

export interface PythonPackage {
  name: string;
  version: string;
}

const normalise = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, '-');

/** The package behind a command of a virtual environment: the one named, or else the one that lists the command. */
export function pythonPackageOf(program: string, named?: string): PythonPackage | undefined {
  const root = join(program, '../..');
  if (!named && !lstat(join(root, 'pyvenv.cfg'))) return undefined;
  for (const python of listFolder(join(root, 'lib')).filter((name) => name.startsWith('python'))) {
    const packages = join(root, 'lib', python, 'site-packages');
    for (const entry of listFolder(packages)) {
      const [, name, version] = /^([^-]+)-([^-]+)\.dist-info$/.exec(entry) ?? [];
      if (!name || !version) continue;
      const isWanted = named
        ? normalise(name) === normalise(named)
        : peekText(join(packages, entry, 'RECORD'))?.includes(`/bin/${basename(program)},`);
      if (isWanted) return { name: normalise(name), version };
    }
  }
  return undefined;
}
