import type { Host } from '../model/host.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { stat } from './files.js';
import { realPath } from './paths.js';
import { findHostPrograms, findSystemProgram, isProgram, optionsOf, passesThrough } from './programs.js';

export interface Bubblewrap {
  path: string;
  supports: (option: string) => boolean;
}

const INSTALL_COMMANDS = {
  'apt-get': 'apt-get install',
  dnf: 'dnf install',
  pacman: 'pacman -S',
  zypper: 'zypper install',
  apk: 'apk add',
};

export function installAdvice(name: string): string {
  const command = Object.entries(INSTALL_COMMANDS).find(([program]) => findSystemProgram(program))?.[1];
  return command ? `To install it: sudo ${command} ${name}` : `Install the ${name} package.`;
}

/** The system's bubblewrap, or the one that SBX_BWRAP names. Never one that a sandbox could have planted. */
export function findBubblewrap(host: Host, writable: string[]): Bubblewrap {
  if (process.platform !== 'linux') {
    throw new SbxError(
      'unsupported',
      `bubblewrap needs Linux, and this is ${process.platform}. On Windows, use WSL 2.`,
    );
  }
  const path = realPath(chosenByUser(host, writable) ?? ofTheSystem(host, writable));
  if ((stat(path)?.mode ?? 0) & 0o4000) {
    throw new SbxError(
      'unsupported',
      `${quoted(path)} is setuid, which has given sandboxes root. To fix it: sudo chmod u-s ${path}`,
    );
  }
  return { path, supports: optionsOf(path) };
}

function chosenByUser({ environment: { SBX_BWRAP } }: Host, writable: string[]): string | undefined {
  if (!SBX_BWRAP || (isProgram(SBX_BWRAP) && !passesThrough(realPath(SBX_BWRAP), writable))) {
    return SBX_BWRAP || undefined;
  }
  throw new SbxError(
    'bad-input',
    `SBX_BWRAP is ${quoted(SBX_BWRAP)}, which is no program outside the project. Unset it.`,
  );
}

function ofTheSystem(host: Host, writable: string[]): string {
  const candidates = findHostPrograms('bwrap', host.environment, writable);
  // In a user namespace root may go by another number, so the owner of /usr stands for it.
  const owners = [0, stat('/usr')?.uid];
  const found = candidates.find((path) => owners.includes(stat(path)?.uid));
  if (found) return found;
  const other = candidates[0]
    ? ` To use ${quoted(candidates[0])}, which root does not own, set SBX_BWRAP to it.`
    : '';
  throw new SbxError(
    'unsupported',
    `bubblewrap is not installed. ${installAdvice('bubblewrap')}\nOr start Docker or Podman.${other}`,
  );
}
