import { constants } from 'node:fs';
import { findSystemProgram } from '../../host/programs.js';
import { printable } from '../../text/printable.js';
import type { Namespaces } from './namespaces.js';
import { SYSTEM_CALLS } from './system-calls.js';

/** Shows `source` read-only at `target`. Both are paths inside the sandbox. */
export interface ReadOnlyBind {
  source: string;
  target: string;
}

// Node cannot make these system calls, and mount(8) follows links. Each path is opened with RESOLVE_NO_SYMLINKS and
// then used by descriptor, and a mount is read-only before it is attached. The numbers are the same on every
// architecture: open_tree 428, move_mount 429, close_range 436, openat2 437 and mount_setattr 442 (Linux 5.12).
// The arguments are the number of setns and the mount namespace, or that of unshare and nothing, and then O_NOFOLLOW.
// It prints a line for each bind, empty on success.
const PROGRAM = String.raw`my ($none, $how, $read_only) = ('', pack('Q3', 0x200000 | $ARGV[2], 0, 4), pack('Q4', 7, 0, 0, 0));
my $namespace;
if ($ARGV[1]) { open $namespace, '<', $ARGV[1] or die "$!\n" }
syscall($ARGV[0] + 0, $namespace ? fileno $namespace : (), 0x20000) == 0 or die "namespace: $!\n";
syscall(442, -1, $none, 0x1000, $read_only, 32); $! == 9 or die "mount_setattr: $!\n";
$/ = "\0";
chomp(my @paths = <STDIN>);
while (my ($source, $target) = splice @paths, 0, 2) {
  my ($from, $onto, $tree);
  my $is_made = ($from = syscall 437, -100, $source, $how, 24) >= 0
    && ($onto = syscall 437, -100, $target, $how, 24) >= 0
    && ($tree = syscall 428, $from, $none, 0x9001) >= 0
    && syscall(442, $tree, $none, 0x9000, $read_only, 32) == 0
    && syscall(429, $tree, $none, $onto, $none, 0x44) == 0;
  print $is_made ? "\n" : "$!\n";
  syscall 436, $from, 0x7fffffff, 0 if $from >= 0;
}`;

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
  const trial = namespaces.outputOf(command, '/dev/null\0/dev/null\0');
  return (await trial.catch(() => undefined)) === '\n';
}
