import { join } from 'node:path';
import { listFolder } from '../../host/files.js';
import { peekBytes } from '../../host/read-file.js';
import { quoted } from '../../text/printable.js';

const SYSTEMS: Record<string, string> = {
  darwin: 'macOS',
  macosx: 'macOS',
  win32: 'Windows',
  win: 'Windows',
};
/** As in `@esbuild/darwin-arm64`, `lightningcss-linux-x64-gnu` and pnpm's `@esbuild+darwin-arm64@0.25.0`. */
const NATIVE_PACKAGE = /(?:^|[-+])(darwin|win32|linux)-(?:arm64|x64|universal)/;
const WHEEL_TAG = /^Tag: [^-\n]+-[^-\n]+-(macosx|win)/m;
/** The interpreter's folder in pyvenv.cfg. The environment's own `python` leads there. */
const PYTHON_HOMES = {
  darwin: /^home *= *\/(Applications|Library|Users|opt\/homebrew|usr\/local\/(Cellar|opt))\//m,
  win32: /^home *= *[A-Za-z]:\\/m,
};

/** Warns of each folder of dependencies at the top of the project that was installed for another system than Linux. */
export function warnOfForeignDependencies(project: string, sbx: string): string[] {
  const found = [
    { folder: 'node_modules', system: findNodeSystem(join(project, 'node_modules')) },
    ...['.venv', 'venv'].map((folder) => ({ folder, system: findPythonSystem(join(project, folder)) })),
  ];
  return found
    .filter(({ system }) => system)
    .map(
      ({ folder, system = '' }) =>
        `${quoted(folder)} was installed for ${SYSTEMS[system]}, so its native programs fail in the container, which is Linux. ` +
        `An install inside would break them outside: hold it back with --review, then run ${sbx} discard ${folder}`,
    );
}

function findNodeSystem(folder: string): string | undefined {
  const names = listFolder(folder).flatMap((name) =>
    name.startsWith('@') || name === '.pnpm' ? listFolder(join(folder, name)) : name,
  );
  const systems = names.flatMap((name) => NATIVE_PACKAGE.exec(name)?.[1] ?? []);
  return systems.includes('linux') ? undefined : systems[0];
}

const readText = (path: string): string => String(peekBytes(path, { follow: false }) ?? '');

function findPythonSystem(folder: string): string | undefined {
  const settings = readText(join(folder, 'pyvenv.cfg'));
  const byHome = Object.entries(PYTHON_HOMES).find(([, home]) => home.test(settings));
  if (byHome) return byHome[0];
  const sites = listFolder(join(folder, 'lib')).map((python) => join(folder, 'lib', python, 'site-packages'));
  return [...sites, join(folder, 'Lib/site-packages')]
    .flatMap((site) => listFolder(site).map((name) => join(site, name)))
    .filter((path) => path.endsWith('.dist-info'))
    .map((path) => WHEEL_TAG.exec(readText(join(path, 'WHEEL')))?.[1])
    .find(Boolean);
}
