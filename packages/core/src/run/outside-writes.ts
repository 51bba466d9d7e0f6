import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, lstat, makePrivateFolder, removeTree } from '../host/files.js';
import { encodePath } from '../host/names.js';
import { walkTree } from '../host/tree.js';
import type { Host } from '../model/host.js';
import type { Plan } from '../model/plan.js';
import { DAY_MS } from '../model/time.js';
import { messageOf } from '../text/errors.js';
import { abridged, printable } from '../text/printable.js';

const MAX_VISITED = 50_000;
const KEPT_DAYS = 30;

/** Names the files that a run wrote in its private home, where the user would look for them in the real one. */
export function reportOutsideWrites(plan: Plan, host: Host, since: number): string | undefined {
  const { storage } = plan.home;
  try {
    const files = findWrittenFiles(plan, since);
    if (files.length === 0) return undefined;
    const names = abridged(
      files.map((file) => `~/${printable(file)}`),
      8,
    );
    const where =
      plan.policy.home === 'tmp'
        ? `for ${KEPT_DAYS} days in ${printable(keepFiles(files, plan, host))}`
        : `in ${printable(storage)}`;
    return `written outside the project, and so not in your home: ${names}.\nKept ${where}`;
  } catch (error) {
    return `files written outside the project could not be listed or kept: ${printable(messageOf(error))}`;
  }
}

function findWrittenFiles({ home, mounts }: Plan, since: number): string[] {
  const mounted = new Set(mounts.map(({ path }) => path));
  const files: string[] = [];
  let visited = 0;
  walkTree(home.storage, '', (path, { kind, stats }) => {
    // Programs keep their own state in dot folders, and Go its modules in go/pkg.
    if (path.startsWith('.') || path === 'go/pkg' || mounted.has(join(home.path, path))) return false;
    if (kind === 'file' && stats.ctimeMs >= since) files.push(path);
    return ++visited < MAX_VISITED && (stats.mode & 0o500) === 0o500;
  });
  return files.sort();
}

/** Moves files out of a home that is about to be deleted, and returns their new folder. */
function keepFiles(files: string[], { id, home }: Plan, host: Host): string {
  const all = join(host.folders.state, 'kept-files');
  for (const run of listFolder(all)) {
    const age = Date.now() - (lstat(join(all, run))?.mtimeMs ?? Date.now());
    if (age > KEPT_DAYS * DAY_MS) removeTree(join(all, run));
  }
  const kept = makePrivateFolder(join(all, id));
  for (const top of new Set(files.map((file) => file.split('/')[0] ?? ''))) {
    renameSync(encodePath(join(home.storage, top)), encodePath(join(kept, top)));
  }
  return kept;
}
