import { dirname } from 'node:path';
import { realPath } from '../../host/paths.js';
import { unescapeMountPoint } from '../../model/mountinfo.js';
import { ancestors, isWithin, isWithinAny } from '../../model/paths.js';
import { INSIDE, type Mount } from '../../model/plan.js';
import { SbxError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { changedPathError, inodeOf, type Bind } from './binds.js';
import type { ContainerFacts } from './bridge.js';

/** A line of mountinfo. See proc_pid_mountinfo(5). */
interface MountEntry {
  id: string;
  parentId: string;
  path: string;
  isWritable: boolean;
}

/** Checks the container before anything runs in it. Another sandbox could have swapped a path for a link. */
export function verifyBinds(binds: Bind[], facts: ContainerFacts, lapsed: Mount[]): void {
  const { inodes, realPaths } = facts;
  const table = parseMountTable(facts.mountTable);
  const writable = binds.filter(({ isWritable }) => isWritable).map(({ path }) => path);
  const isInWritable = (path: string): boolean => isWithinAny(dirname(path), writable);
  // Only the image's own links may lead to a bind.
  const placed = binds.map((bind, index) =>
    isInWritable(bind.path) ? bind : { ...bind, path: realPaths[index] || bind.path },
  );
  const isSameFile = (index: number): boolean => inodes[index] === inodeOf(binds[index]?.source ?? '');
  // Under a virtual machine or gVisor, files have other numbers inside.
  const keepsInodes = isSameFile(binds.findIndex(({ path }) => path === INSIDE));
  const isSwapped = ({ source, path }: Bind, index: number): boolean =>
    isInWritable(path) && (realPath(source) !== source || (!inodes[index] && Boolean(realPaths[index])));
  const swapped = binds.find(isSwapped) ?? lapsed[0];
  if (swapped) throw changedPathError(swapped.path);
  refuseMissingBinds(placed, table);
  const replaced = binds.find(
    ({ path }, index) => isInWritable(path) && (!inodes[index] || (keepsInodes && !isSameFile(index))),
  );
  if (replaced) throw changedPathError(replaced.path);
  refuseWritableSubmounts(placed, table);
}

function parseMountTable(text: string): MountEntry[] {
  return text.split('\n').map((line) => {
    const [id = '', parentId = '', , , escaped = '', options = ''] = line.split(' ');
    return { id, parentId, path: unescapeMountPoint(escaped), isWritable: options.startsWith('rw') };
  });
}

/** Docker Desktop has left out binds inside other binds without a word. One that a later bind covers is as bad. */
function refuseMissingBinds(binds: Bind[], table: MountEntry[]): void {
  const paths = new Set(binds.map(({ path }) => path));
  const pathById = new Map(table.map(({ id, path }) => [id, path]));
  const isOnTop = ({ path, parentId }: MountEntry): boolean => {
    const above = ancestors(path).find((folder) => paths.has(folder));
    return above === undefined || isWithin(pathById.get(parentId) ?? '/', above);
  };
  const mounted = new Set(table.filter(isOnTop).map(({ path }) => path));
  const missing = binds.find(({ path }) => !mounted.has(path));
  if (!missing) return;
  throw new SbxError(
    'setup-failed',
    `the engine did not mount ${quoted(missing.path)}, so nothing was run. ` +
      'Update the engine, or choose another way of file sharing in its settings.',
  );
}

/** Older engines make only the top of a tree of mounts read-only. */
function refuseWritableSubmounts(binds: Bind[], table: MountEntry[]): void {
  const byPath = new Map(binds.map((bind) => [bind.path, bind]));
  for (const { path, isWritable } of table) {
    const bind = [path, ...ancestors(path)].map((each) => byPath.get(each)).find(Boolean);
    if (bind && !bind.isWritable && isWritable) {
      const problem = `${quoted(path)} is a mount that the engine leaves writable`;
      throw new SbxError('unsupported', `${problem}. Name it with --ro, or use --backend bwrap.`);
    }
  }
}
