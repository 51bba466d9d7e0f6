import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { attempt } from '../text/errors.js';
import { listFolder } from './files.js';

export interface ProcessStatus {
  /** `T` is stopped and `Z` is dead. */
  state: string;
  parent: number;
  group: number;
  hasTerminal: boolean;
  foregroundGroup: number;
  /** With the pid, this tells a process from a later one that reuses the pid. */
  startTime: string;
}

export function processStatus(pid: number | 'self'): ProcessStatus | undefined {
  if (process.platform !== 'linux') return askPs(pid === 'self' ? process.pid : pid);
  const line = attempt(() => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  if (!line) return undefined;
  // The name in brackets may hold anything, so fields are counted from its end. See proc_pid_stat(5).
  const fields = line.slice(line.lastIndexOf(')') + 2).split(' ');
  return {
    state: fields[0] ?? '',
    parent: Number(fields[1]),
    group: Number(fields[2]),
    hasTerminal: fields[4] !== '0',
    foregroundGroup: Number(fields[5]),
    startTime: fields[19] ?? '',
  };
}

/** The same facts on a system without /proc. */
function askPs(pid: number): ProcessStatus | undefined {
  const columns = ['state', 'ppid', 'pgid', 'tpgid', 'lstart'].flatMap((name) => ['-o', `${name}=`]);
  const { status, stdout } = spawnSync('/bin/ps', [...columns, '-p', String(pid)], {
    env: { LC_ALL: 'C', TZ: 'UTC' },
    encoding: 'latin1',
  });
  if (status !== 0) return undefined;
  const [state = '', parent, group, foregroundGroup, ...started] = stdout.trim().split(/\s+/);
  return {
    state: state.charAt(0),
    parent: Number(parent),
    group: Number(group),
    hasTerminal: Number(foregroundGroup) > 0,
    foregroundGroup: Number(foregroundGroup),
    startTime: started.join(' '),
  };
}

export function isAlive(pid: number, startTime: string | undefined): boolean {
  const status = processStatus(pid);
  return status !== undefined && status.state !== 'Z' && status.startTime === startTime;
}

/** The host's pid for process 2 of the PID namespace that `init` leads: the command itself. */
export function commandUnder(init: number): number | undefined {
  const isSecond = (pid: number): boolean =>
    /^NSpid:.*\s2$/m.test(attempt(() => readFileSync(`/proc/${pid}/status`, 'latin1')) ?? '');
  return listFolder('/proc')
    .map(Number)
    .find((pid) => pid > 0 && processStatus(pid)?.parent === init && isSecond(pid));
}

export function isInForeground(): boolean {
  const self = processStatus('self');
  return self?.group === self?.foregroundGroup;
}
