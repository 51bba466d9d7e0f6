import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { NPM_INSTALL, runNpm } from '../../host/npm.js';
import { writableHere } from '../../host/project-root.js';
import { peekJson } from '../../host/read-file.js';
import type { Host } from '../../model/host.js';
import type { NpmInstall, Preset } from '../../preset/schema.js';
import { isNativeProgram, nativeBinary } from '../../software/agent/npm-layout.js';
import { SbxError } from '../../text/errors.js';
import { runHelper } from '../helper-run.js';
import { refuseOutwardLinks } from './outward-links.js';

/** Installs into `folder` with install scripts off, and returns the version. */
export async function installFromNpm(
  method: NpmInstall,
  version: string,
  preset: Preset,
  folder: string,
  host: Host,
): Promise<string | undefined> {
  const wanted = `${method.npm}@${version}`;
  const runtime = method.bun ? [`${bunPackage()}@${method.bun}`] : [];
  await runNpm([...NPM_INSTALL, wanted, ...runtime], host, writableHere(host)[0] ?? folder, folder);
  if (method.bun) linkBun(folder);
  const root = join(folder, 'lib/node_modules', method.npm);
  if (method.download && !nativeBinary(method, root)) {
    const wrapper = [process.execPath, join(folder, 'bin', preset.command), '--version'];
    const settings = { allow: Object.keys(method.download) };
    await runHelper(`downloading ${preset.title}`, wrapper, folder, settings, host);
    refuseOutwardLinks(folder, wanted);
  }
  if (method.binary && !nativeBinary(method, root)) {
    throw new SbxError(
      'setup-failed',
      `${wanted} has no program for this system. Install ${preset.title} another way.`,
    );
  }
  return peekJson<{ version?: string }>(join(root, 'package.json'))?.version;
}

/** The package `bun` needs its install script, so this takes the one that holds the program. */
function bunPackage(): string {
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  const libc = header.glibcVersionRuntime ? '' : '-musl';
  // The baseline build also runs on processors without AVX2.
  return process.arch === 'x64' ? `@oven/bun-linux-x64${libc}-baseline` : `@oven/bun-linux-aarch64${libc}`;
}

function linkBun(folder: string): void {
  const program = join('lib/node_modules', bunPackage(), 'bin/bun');
  if (!isNativeProgram(join(folder, program))) {
    throw new SbxError(
      'setup-failed',
      `${bunPackage()} holds no Bun. Install Bun and the agent another way.`,
    );
  }
  chmodSync(join(folder, program), 0o755);
  symlinkSync(join('..', program), join(folder, 'bin/bun'));
}
