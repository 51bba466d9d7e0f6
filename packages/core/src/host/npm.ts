import type { Host } from '../model/host.js';
import { SbxError } from '../text/errors.js';
import { makePrivateFolder } from './files.js';
import { findHostPrograms, hostOnlyPath } from './programs.js';

/** Installs an agent into a prefix, and runs none of its code. */
export const NPM_INSTALL = [
  'install',
  '--global',
  '--ignore-scripts',
  '--include=optional',
  '--no-audit',
  '--no-fund',
  '--engine-strict=false',
];

/**
 * Even with scripts off, npm 10 runs `prepare` in a dependency that is a repository or a folder. So it gets no git and
 * no shell. A newer npm refuses a repository by name, and an older one ignores that option.
 */
const NO_BUILDS = ['--allow-git=none', '--git=/dev/null', '--script-shell=/dev/null'];

/** Runs the user's npm with the user's configuration, and with nothing that a project could have set. */
export async function runNpm(args: string[], host: Host, project: string, prefix: string): Promise<string> {
  const [npm] = findHostPrograms('npm', host.environment, [project]);
  if (!npm) throw new SbxError('unsupported', 'npm was not found on PATH. Install it, then try again.');
  const PATH = hostOnlyPath(host.environment, project);
  const guards = args[0] === 'install' ? NO_BUILDS : [];
  const { execa } = await import('execa');
  const result = await execa(npm, [...args, ...guards, '--prefix', makePrivateFolder(prefix)], {
    cwd: prefix,
    env: { ...host.environment, PATH, npm_config_local_prefix: undefined, npm_config_call: undefined },
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
  });
  if (!result.failed) return result.stdout;
  if (/EALLOWGIT|spawn \/dev\/null/.test(result.stderr)) {
    throw new SbxError(
      'unsupported',
      'the package depends on a git repository or a folder, which npm would build outside a sandbox. Install it yourself if you trust it.',
    );
  }
  const lastWords = result.stderr.split('\n').filter(Boolean).slice(0, 12).join('\n');
  throw new SbxError(
    'setup-failed',
    `npm ${args[0]} failed. Check npm's registry and proxy settings.\n${lastWords}`,
  );
}
