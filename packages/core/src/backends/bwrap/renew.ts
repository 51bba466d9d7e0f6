import { closeSync, mkdirSync, openSync, readlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { lstat, replaceFile } from '../../host/files.js';
import { O_PATH } from '../../host/held-folder.js';
import { realPath, traceLinks } from '../../host/paths.js';
import { findSystemProgram } from '../../host/programs.js';
import { peekBytes, peekText } from '../../host/read-file.js';
import { INSIDE, type Mount, type Plan } from '../../model/plan.js';
import type { MountFailure, Pause } from '../../model/sandbox.js';
import { insideFolder } from '../../plan/inside-files.js';
import { withoutCredentials } from '../../project/credentials.js';
import { attempt, messageOf } from '../../text/errors.js';
import { bindTogether, type ReadOnlyBind } from './bind-helper.js';
import { readMountTable } from './mount-table.js';
import { EMPTY_FOLDER } from './mounts.js';
import type { Namespaces } from './namespaces.js';

export interface Renewal {
  plan: Plan;
  init: number;
  namespaces: Namespaces | undefined;
  pause: () => Promise<Pause>;
}

/** Protects paths in a running sandbox, and resolves to those that it could not. */
export async function renewMounts(lapsed: Mount[], renewal: Renewal): Promise<MountFailure[]> {
  const { init, namespaces } = renewal;
  if (!namespaces) return lapsed.map(({ path }) => ({ path, reason: 'its namespaces are closed to sbx' }));
  const binds = await prepareBinds(lapsed, renewal);
  const reasons =
    (await bindTogether(binds, init, namespaces)) ?? (await bindOneByOne(binds, { ...renewal, namespaces }));
  return listFailures(binds, reasons);
}

/** The same for a sandbox whose own programs are not the host's, and so must not be run with capabilities. */
export async function renewTogether(
  lapsed: Mount[],
  target: Pick<Renewal, 'plan' | 'init'> & { namespaces: Pick<Namespaces, 'outputOf'> },
): Promise<MountFailure[]> {
  const binds = await prepareBinds(lapsed, target);
  const reasons = await bindTogether(binds, target.init, target.namespaces);
  return listFailures(binds, reasons ?? binds.map(() => 'that needs Perl, nsenter and Linux 5.12'));
}

const listFailures = (binds: ReadOnlyBind[], reasons: string[]): MountFailure[] =>
  binds.flatMap(({ target }, index) => (reasons[index] ? [{ path: target, reason: reasons[index] }] : []));

async function prepareBinds(
  lapsed: Mount[],
  renewal: Pick<Renewal, 'plan' | 'init'>,
): Promise<ReadOnlyBind[]> {
  const { init } = renewal;
  const mountIds = new Set([...(readMountTable(init)?.keys() ?? [])].map((key) => Number.parseInt(key)));
  const variables = lapsed.some(({ shownVariables }) => shownVariables)
    ? await import('../../project/variable-files.js')
    : undefined;
  const readShown = ({ shownVariables }: Mount, file: string): string => {
    if (!shownVariables) return withoutCredentials(file) ?? peekText(file, { follow: false }) ?? '';
    const bytes = peekBytes(file, { follow: false });
    return (bytes && variables?.selectVariables(bytes, shownVariables, renewal.plan.policy).text) ?? '';
  };
  // A folder goes before what is in it.
  return lapsed
    .toSorted((a, b) => a.path.length - b.path.length)
    .map((mount, index) => ({
      source: prepareSource(mount, index, renewal, mountIds, (file) => readShown(mount, file)),
      target: mount.path,
    }));
}

function prepareSource(
  { kind, path, shownVariables }: Mount,
  index: number,
  { plan, init }: Pick<Renewal, 'plan' | 'init'>,
  mountIds: Set<number>,
  read: (file: string) => string,
): string {
  // A private copy that lapsed gives way to the host's new file, read-only.
  if (kind === 'read-only' || kind === 'writable') return path;
  if (lstat(`/proc/${init}/root${path}`)?.isDirectory()) {
    mkdirSync(join(insideFolder(plan), EMPTY_FOLDER), { recursive: true });
    return join(INSIDE, EMPTY_FOLDER);
  }
  if (kind !== 'scrubbed' && !shownVariables) return join(INSIDE, 'empty');
  replaceFile(join(insideFolder(plan), `renewed-${index}`), readScrubbed(path, init, mountIds, read), 0o444);
  return join(INSIDE, `renewed-${index}`);
}

/** Reads the file as the sandbox sees it and through no link, so the copy holds nothing that was out of its reach. */
function readScrubbed(
  path: string,
  init: number,
  mountIds: Set<number>,
  read: (file: string) => string,
): string {
  const folder = attempt(() => openSync(`/proc/${init}/root${dirname(path)}`, O_PATH));
  if (folder === undefined) return '';
  try {
    const held = `/proc/self/fd/${folder}`;
    // An absolute link would lead to the host's folder, which may have the very same path.
    const mountId = /^mnt_id:\s*(\d+)/m.exec(peekText(`/proc/self/fdinfo/${folder}`) ?? '')?.[1];
    if (!mountIds.has(Number(mountId)) || readlinkSync(held) !== dirname(path)) return '';
    return read(join(held, basename(path)));
  } finally {
    closeSync(folder);
  }
}

/** For a system without the helper. mount(8) follows links, so the sandbox is paused, and cannot make one meanwhile. */
async function bindOneByOne(
  binds: ReadOnlyBind[],
  { init, namespaces, pause }: Renewal & { namespaces: Namespaces },
): Promise<string[]> {
  // This runs the sandbox's view of mount, which is the host's own, read-only.
  const program = realPath(findSystemProgram('mount') ?? '/bin/mount');
  const options = ['--no-mtab', '--internal-only', '--no-canonicalize', '--rbind', '-o', 'ro,nosuid,nodev'];
  const bind = async ({ source, target }: ReadOnlyBind): Promise<string> => {
    if (traceLinks(target, `/proc/${init}/root`)?.links.length !== 0) {
      return 'it is now a link, or behind one';
    }
    await namespaces.run([program, ...options, source, target], init);
    return '';
  };
  const paused = await pause();
  try {
    const reasons: string[] = [];
    for (const each of binds) reasons.push(await bind(each).catch(messageOf));
    return reasons;
  } finally {
    await paused.resume();
  }
}
