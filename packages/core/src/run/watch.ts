import { messageOf, SbxError } from '../errors.js';
import { isProtection, type Mount, type Plan } from '../plan/plan.js';
import { quoted } from '../text/printable.js';
import { writeScrubbed } from './inside-files.js';
import type { Sandbox } from './sandbox.js';

const WATCH_EVERY_MS = 100;

export interface Watch {
  plan: Plan;
  sandbox: Sandbox;
  /** Work for each round, such as keeping logins in step. */
  chores: (() => void)[];
  onLost: (error: SbxError) => void;
}

/** Protects again what the host replaces during a run, as editors do on save. Returns a function that stops it. */
export function watch({ plan, sandbox, chores, onLost }: Watch): () => void {
  const hasProtections = plan.mounts.some(isProtection);
  let isBusy = false;
  let isStopped = false;
  const renew = async (mount: Mount): Promise<void> => {
    try {
      if (mount.kind === 'scrubbed') writeScrubbed(plan, mount);
      await sandbox.mountAgain(mount);
    } catch (error) {
      // An editor may have moved the file again, in which case the next round sees to it.
      if (isStopped || !sandbox.lapsedMounts().includes(mount)) return;
      await sandbox.mountAgain(mount).catch(() => {
        const problem = `${quoted(mount.path)} was replaced and could not be protected again (${messageOf(error)})`;
        if (!isStopped) {
          onLost(new SbxError('protection-lost', `${problem}, so the run was ended. Start it again.`));
        }
      });
    }
  };
  const timer = setInterval(() => {
    for (const chore of chores) chore();
    const lapsed = hasProtections && !isBusy ? sandbox.lapsedMounts() : [];
    if (lapsed.length === 0) return;
    isBusy = true;
    void renewInOrder(lapsed, renew).then(() => (isBusy = false));
  }, WATCH_EVERY_MS);
  return () => {
    isStopped = true;
    clearInterval(timer);
  };
}

/** A folder goes before what is in it. Paths of one depth go together. */
async function renewInOrder(mounts: Mount[], renew: (mount: Mount) => Promise<void>): Promise<void> {
  const depthOf = ({ path }: Mount): number => path.split('/').length;
  for (const depth of new Set(mounts.map(depthOf))) {
    await Promise.all(mounts.filter((mount) => depthOf(mount) === depth).map(renew));
  }
}
