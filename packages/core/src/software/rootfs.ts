import { readlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { listFolder, lstat, stat } from '../host/files.js';
import { realPath } from '../host/paths.js';
import { passesThrough } from '../host/programs.js';
import { isWithin, isWithinAny } from '../model/paths.js';
import type { Mount } from '../model/plan.js';
import { variablesOf } from '../policy/provider-access.js';
import type { RunRequest } from '../policy/request.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { showAgent } from './agent/show.js';
import { findAgent } from './host-software.js';
import type { Software } from './software.js';
import { PROGRAM_FOLDERS, settingsIn } from './system.js';
import { ToolMounts } from './tool-mounts.js';

const ROOT_PATH = ['/usr/local/sbin', '/usr/local/bin', '/usr/sbin', '/usr/bin', '/sbin', '/bin'];
/** Where programs from the host's system folders appear, since the root's have taken their place. */
const MOVED_TO = '/run/sbx-host';

/** The software of a root folder, for bubblewrap. Of the host there is only the agent, unless the root has its own. */
export function findRootSoftware(request: RunRequest, given: string, writable: string[]): Software {
  const { preset, host } = request;
  const root = checkRoot(given, writable);
  const has = (name: string): boolean => ROOT_PATH.some((folder) => lstat(`${root}${folder}/${name}`));
  const system = rootMounts(root);
  const warnings: string[] = [];
  const found = preset && has(preset.command) ? undefined : findAgent(request, writable, warnings);

  const covered = system.map(({ path }) => path);
  const moved: Mount[] = [];
  const place = (path: string): string => {
    if (!isWithinAny(path, covered)) return path;
    const from = realPath(path);
    const grant = { source: '--rootfs', reason: `the host's ${from}` };
    moved.push({ ...grant, kind: 'read-only', role: 'agent', path: MOVED_TO + from, from });
    return MOVED_TO + from;
  };
  const tools = new ToolMounts(host, writable, system);
  // Without capture, sbx's own Node opens the proxy's port from inside.
  tools.showProgram(process.execPath);
  for (const path of [process.execPath, ...(found?.paths ?? [])]) place(path);
  const agent = found && { ...found, command: found.command.map(place) };
  const ofAgent = preset && agent ? showAgent(agent, preset, tools, host) : { mounts: [], variables: [] };
  if (!agent) {
    for (const [path, reason] of Object.entries(preset?.readOnly ?? {})) tools.show(path, reason);
  }
  if (host.environment.HOME) tools.follow(host.environment.HOME);
  return {
    mounts: [...system, ...tools.mounts, ...moved, ...ofAgent.mounts],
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
  const grant = { role: 'system', replacesHost: true, source: '--rootfs', reason: `from ${root}` } as const;
  return paths.flatMap((path): Mount[] => {
    const from = root + path;
    const stats = lstat(from);
    // On the host, a link in the root could lead to the host's own files. So links are resolved only inside.
    if (!stats || realPath(dirname(from)) !== dirname(from)) return [];
    if (stats.isSymbolicLink()) return [{ ...grant, kind: 'link', path, from: readlinkSync(from) }];
    return [{ ...grant, kind: 'read-only', path, from }];
  });
}
