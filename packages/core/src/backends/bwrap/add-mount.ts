import { mkdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { lstat, makePrivateFolder } from '../../host/files.js';
import { inlineFile } from '../../host/inline.js';
import { realPath } from '../../host/paths.js';
import { findSystemProgram } from '../../host/programs.js';
import { isWithin } from '../../model/paths.js';
import type { Plan } from '../../model/plan.js';
import type { AddedMount } from '../../model/sandbox.js';
import { insideFolder } from '../../plan/inside-files.js';
import { EMPTY_FOLDER } from './mounts.js';
import type { Namespaces } from './namespaces.js';
import { SYSTEM_CALLS } from './system-calls.js';

const PROGRAM = inlineFile('./add-mount.pl', import.meta.url);

/** Shows a path of the host in the running sandbox, with its masks already on. */
export async function addMount(
  added: AddedMount,
  plan: Plan,
  init: number,
  namespaces: Namespaces | undefined,
): Promise<void> {
  const [perl, calls] = [findSystemProgram('perl'), SYSTEM_CALLS[process.arch]];
  if (!perl || !calls) throw new Error('that needs Perl on the host');
  if (!namespaces) throw new Error('its namespaces are closed to sbx');
  const steps = added.lifted.length > 0 ? listLiftSteps(added) : listMountSteps(added, plan);
  await namespaces.outputOf(
    [perl, '-e', PROGRAM, ...[calls.setns, calls.unshare, calls.umount].map(String), `/proc/${init}/ns/mnt`],
    steps.flatMap((step) => step.map((word) => `${word}\0`)).join(''),
  );
}

const listLiftSteps = ({ lifted }: AddedMount): string[][] => [
  ['enter', '', ''],
  ...lifted.toReversed().map(({ path }) => ['lift', dirname(path), basename(path)]),
];

function listMountSteps({ mount, links, masks, pinned }: AddedMount, plan: Plan): string[][] {
  const inside = realPath(insideFolder(plan));
  mkdirSync(join(inside, EMPTY_FOLDER), { recursive: true });
  // One of sbx's own folders may not exist yet, and must be hidden when it does.
  for (const { isBuiltIn, path } of masks) if (isBuiltIn && !lstat(path)) makePrivateFolder(path);
  // A mask may cover sbx's own folders, and with them the source of the next mask.
  const coversSource = (path: string): number => Number(isWithin(inside, path));
  return [
    ...pinned.toReversed().map((path) => ['pin', path, '']),
    ...masks
      .toSorted((a, b) => coversSource(a.path) - coversSource(b.path))
      .map(({ kind, path }) => [
        'mask',
        path,
        join(inside, kind === 'hidden-folder' ? EMPTY_FOLDER : 'empty'),
      ]),
    ['take', mount.path, mount.kind],
    ['enter', '', ''],
    ...links.map(({ path, from = '' }) => ['link', path, from]),
    ['show', mount.path, ''],
  ];
}
