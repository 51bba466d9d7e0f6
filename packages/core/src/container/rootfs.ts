import { readlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Agent } from '../agent/locate.js';
import { showAgent } from '../agent/show.js';
import { SbxError } from '../errors.js';
import { listFolder, lstat, stat } from '../host/files.js';
import { isWithin, isWithinAny, realPath } from '../host/paths.js';
import { passesThrough } from '../host/programs.js';
import { Installs } from '../plan/installs.js';
import type { Mount } from '../plan/plan.js';
import type { Programs } from '../plan/programs.js';
import type { Request } from '../plan/request.js';
import { PROGRAM_FOLDERS, settingsIn } from '../plan/system.js';
import { variablesOf } from '../policy/provider-access.js';
import { quoted } from '../text/printable.js';

const ROOT_PATH = ['/usr/local/sbin', '/usr/local/bin', '/usr/sbin', '/usr/bin', '/sbin', '/bin'];
/** Where programs from the host's system folders appear, since the root's have taken their place. */
const MOVED_TO = '/run/sbx-host';

/** The software of a root folder, for bubblewrap. Of the host there is only the agent, unless the root has its own. */
export function rootfsPrograms(
  { preset, host }: Request,
  given: string,
  writable: string[],
  findAgent: (warnings: string[]) => Agent | undefined,
): Programs {
  const root = checkRoot(given, writable);
  const has = (name: string): boolean => ROOT_PATH.some((folder) => lstat(`${root}${folder}/${name}`));
  const system = rootMounts(root);
  const warnings: string[] = [];
  const found = preset && has(preset.command) ? undefined : findAgent(warnings);

  const covered = system.map(({ path }) => path);
  const moved: Mount[] = [];
  const place = (path: string): string => {
    if (!isWithinAny(path, covered)) return path;
    const from = realPath(path);
    const grant = { source: '--rootfs', reason: `the host's ${from}` };
    moved.push({ ...grant, kind: 'read-only', role: 'agent', path: MOVED_TO + from, from });
    return MOVED_TO + from;
  };
  const installs = new Installs(host, writable, system);
  // Without capture, sbx's own Node opens the proxy's port from inside.
  installs.showProgram(process.execPath);
  for (const path of [process.execPath, ...(found?.paths ?? [])]) place(path);
  const agent = found && { ...found, command: found.command.map(place) };
  const ofAgent = preset && agent ? showAgent(agent, preset, installs, host) : { mounts: [], variables: [] };
  if (!agent) {
    for (const [path, reason] of Object.entries(preset?.readOnly ?? {})) installs.show(path, reason);
  }
  if (host.environment.HOME) installs.follow(host.environment.HOME);
  return {
    mounts: [...system, ...installs.mounts, ...moved, ...ofAgent.mounts],
    variables: [
      ...variablesOf({ PATH: ROOT_PATH.join(':') }, '--rootfs', "the root's programs"),
      ...ofAgent.variables,
    ],
    files: {},
    shell: lstat(`${root}/bin/bash`) ? '/bin/bash' : '/bin/sh',
    agent,
    warnings,
  };
}

function checkRoot(given: string, writable: string[]): string {
  const root = realPath(given);
  const refuse = (problem: string): never => {
    throw new SbxError('bad-input', `--rootfs: ${quoted(given)} ${problem}`);
  };
  if (!stat(root)?.isDirectory()) {
    refuse('is not a folder. Make a root with debootstrap, or check the spelling.');
  }
  // sbx runs the root's programs with privileges over the sandbox.
  if (passesThrough(given, writable) || writable.some((folder) => isWithin(folder, root))) {
    refuse('overlaps a folder that the sandbox can write. Keep the root outside the project.');
  }
  for (const program of ['bin/sh', 'usr/bin/env']) {
    if (!lstat(`${root}/${program}`)) refuse(`has no /${program}. Name a whole root, as debootstrap makes.`);
  }
  return root === '/' ? '' : root;
}

/** The same folders and settings as of the host, and what is in /opt. */
function rootMounts(root: string): Mount[] {
  const paths = [
    ...PROGRAM_FOLDERS,
    ...listFolder(`${root}/opt`).map((name) => `/opt/${name}`),
    ...settingsIn(root),
  ];
  const grant = { role: 'system', source: '--rootfs', reason: `from ${root}` } as const;
  return paths.flatMap((path): Mount[] => {
    const from = root + path;
    const stats = lstat(from);
    // On the host, a link in the root could lead to the host's own files. So links are resolved only inside.
    if (!stats || realPath(dirname(from)) !== dirname(from)) return [];
    if (stats.isSymbolicLink()) return [{ ...grant, kind: 'link', path, from: readlinkSync(from) }];
    return [{ ...grant, kind: 'read-only', path, from }];
  });
}
