import { execFile } from 'node:child_process';
import { stat } from '../../host/files.js';
import { findSystemProgram } from '../../host/programs.js';
import { INSIDE, type Mount, type Plan } from '../../model/plan.js';
import type { MountFailure } from '../../model/sandbox.js';
import { insideFolder } from '../../plan/inside-files.js';
import { quoted } from '../../text/printable.js';
import type { Container } from './container.js';
import { askEngine } from './engine.js';
import type { MountPointWatch } from './mount-points.js';

/** Runs a program of the host with every capability over a sandbox's mounts, and gives its output. */
type RunAsOwner = (command: string[], input: string) => Promise<string>;

/** Protects paths in the mount namespace of process `init`. */
export type RenewMounts = (
  mounts: Mount[],
  target: { plan: Plan; init: number; namespaces: { outputOf: RunAsOwner } },
) => Promise<MountFailure[]>;

/**
 * No engine has a command that adds a mount. But a rootless one's namespaces are the user's own, so sbx can enter
 * them. Those of an engine that runs as root take root to enter.
 */
export function prepareRenewal(
  container: Container,
  plan: Plan,
  points: MountPointWatch,
  renewMounts: RenewMounts,
): (mounts: Mount[]) => Promise<MountFailure[]> {
  // Asked now, because a replaced file is open until it is mounted again.
  const finding = container.engine.isRootless ? findFirstProcess(container, plan) : undefined;
  return async (mounts) => {
    const init = await finding;
    const failAll = (reason: string): MountFailure[] => mounts.map(({ path }) => ({ path, reason }));
    const [lost] = points.findLostFolders();
    if (lost) return failAll(`${quoted(lost)} was moved, which sbx cannot follow on this system`);
    if (!init || !showsRun(init, plan)) {
      return failAll(
        `${container.engine.name} cannot add a mount to a running container, unless it is rootless and on this machine`,
      );
    }
    const noteCovered = points.prepareCover(mounts);
    if (!noteCovered) return failAll('it is now a link, or its folder was replaced');
    const outputOf: RunAsOwner = (command, input) => runInUserNamespace(init, command, input);
    const failures = await renewMounts(mounts, { plan, init, namespaces: { outputOf } });
    if (failures.length === 0) noteCovered();
    return failures;
  };
}

async function findFirstProcess({ engine, name }: Container, plan: Plan): Promise<number | undefined> {
  const pid = Number((await askEngine(engine, ['inspect', '--format', '{{.State.Pid}}', name])).stdout);
  return showsRun(pid, plan) ? pid : undefined;
}

/** The number means another process if the engine is in a virtual machine, or the runtime is gVisor. */
function showsRun(pid: number, plan: Plan): boolean {
  const [outside, inside] = [stat(insideFolder(plan)), stat(`/proc/${pid}/root${INSIDE}`)];
  return inside !== undefined && inside.dev === outside?.dev && inside.ino === outside.ino;
}

function runInUserNamespace(pid: number, command: string[], input: string): Promise<string> {
  const nsenter = findSystemProgram('nsenter') ?? '/usr/bin/nsenter';
  const options = { env: {}, cwd: '/', timeout: 30_000 };
  return new Promise((resolve, reject) => {
    const child = execFile(
      nsenter,
      [`--user=/proc/${pid}/ns/user`, '--', ...command],
      options,
      (error, stdout) => (error ? reject(error) : resolve(stdout)),
    );
    child.stdin?.on('error', () => {}).end(input);
  });
}
