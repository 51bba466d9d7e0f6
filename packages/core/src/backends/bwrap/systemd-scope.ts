// A login session's cgroup belongs to root. The user's own systemd manager can make one, and move processes to it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lstat } from '../../host/files.js';
import { findSystemProgram } from '../../host/programs.js';
import { readGroupFile, unifiedGroup } from './cgroup-tree.js';

export interface Scope {
  /** A cgroup that sbx may change, with no process in it. */
  folder: string;
  /** A command that moves a process, given as one more argument, to this group under `folder`. */
  moveCommand: (group: string) => string[];
  close: () => void;
}

const MANAGER = ['org.freedesktop.systemd1', '/org/freedesktop/systemd1', 'org.freedesktop.systemd1.Manager'];

/** Undefined where the user has no systemd manager that answers. */
export async function openScope(unit: string, uid: number): Promise<Scope | undefined> {
  const [systemdRun, busctl] = ['systemd-run', 'busctl'].map(findSystemProgram);
  const runtimeFolder = `/run/user/${uid}`;
  if (!systemdRun || !busctl || !lstat(`${runtimeFolder}/bus`)) return undefined;
  // systemd removes an empty scope. This shell keeps it until sbx has read its counters, or has died.
  const options = ['--user', '--scope', '--quiet', '--collect', `--unit=${unit}`, '--property=Delegate=yes'];
  const holder = spawn(systemdRun, [...options, '/bin/sh', '-c', 'echo; read -r _'], {
    env: { XDG_RUNTIME_DIR: runtimeFolder },
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const close = (): void => void holder.stdin.destroy();
  try {
    await Promise.race([once(holder.stdout, 'data'), once(holder, 'exit')]);
    const folder = unifiedGroup(readGroupFile(`/proc/${holder.pid}/cgroup`));
    if (!folder.endsWith(`/${unit}`)) throw new Error('systemd made no scope');
    mkdirSync(join(folder, 'holder'));
    writeFileSync(join(folder, 'holder/cgroup.procs'), String(holder.pid));
    const call = [
      busctl,
      `--address=unix:path=${runtimeFolder}/bus`,
      'call',
      ...MANAGER,
      'AttachProcessesToUnit',
    ];
    return {
      folder,
      moveCommand: (group) => [...call, 'ssau', unit, group.slice(folder.length), '1'],
      close,
    };
  } catch {
    close();
    return undefined;
  }
}
