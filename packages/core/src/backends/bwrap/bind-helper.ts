import { constants } from 'node:fs';
import { inlineFile } from '../../host/inline.js';
import { findSystemProgram } from '../../host/programs.js';
import { printable } from '../../text/printable.js';
import type { Namespaces } from './namespaces.js';
import { SYSTEM_CALLS } from './system-calls.js';

/** Shows `source` read-only at `target`. Both are paths inside the sandbox. */
export interface ReadOnlyBind {
  source: string;
  target: string;
}

const PROGRAM = inlineFile('./bind-helper.pl', import.meta.url);

/** Without a mount namespace, the helper makes one of its own. AppArmor may not let unshare(1) do that. */
function helperCommand(mountNamespace = ''): string[] | undefined {
  const [perl, calls] = [findSystemProgram('perl'), SYSTEM_CALLS[process.arch]];
  if (!perl || !calls) return undefined;
  const call = mountNamespace ? calls.setns : calls.unshare;
  return [perl, '-e', PROGRAM, String(call), mountNamespace, String(constants.O_NOFOLLOW)];
}

/**
 * Makes the binds in order, with one process and without following a link. Resolves to why each failed, or to ''
 * where it did not. Resolves to undefined on a system that cannot do this.
 */
export async function bindTogether(
  binds: ReadOnlyBind[],
  init: number,
  namespaces: Pick<Namespaces, 'outputOf'>,
): Promise<string[] | undefined> {
  const command = helperCommand(`/proc/${init}/ns/mnt`);
  const input = binds.map(({ source, target }) => `${source}\0${target}\0`).join('');
  const output = command && (await namespaces.outputOf(command, input).catch(() => undefined));
  const lines = output?.split('\n').slice(0, -1);
  return lines?.length === binds.length ? lines.map((line) => printable(line)) : undefined;
}

/** Tries the helper in a mount namespace of its own, before there is a sandbox. */
export async function canBindTogether(namespaces: Namespaces): Promise<boolean> {
  const command = helperCommand();
  if (!command) return false;
  // The new namespace belongs to another user namespace than the host's, so no mount in it reaches the host.
  const trial = namespaces.outputOf(command, '');
  return (await trial.catch(() => undefined)) === '\n';
}
