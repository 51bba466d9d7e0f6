import { findSystemProgram } from '../../host/programs.js';
import { printable } from '../../text/printable.js';
import type { Namespaces } from './namespaces.js';

/** Shows `source` read-only at `target`. Both are paths inside the sandbox. */
export interface ReadOnlyBind {
  source: string;
  target: string;
}

// Node cannot make these system calls, and mount(8) follows links. Each path is opened with RESOLVE_NO_SYMLINKS and
// then used by descriptor, and a mount is read-only before it is attached. The numbers are the same on every
// architecture: open_tree 428, move_mount 429, close_range 436, openat2 437 and mount_setattr 442 (Linux 5.12).
// The arguments are the number of setns and the mount namespace. It prints a line for each bind, empty on success.
const PROGRAM = String.raw`my ($none, $how, $read_only) = ('', pack('Q3', 0x200000 | $ARGV[2], 0, 4), pack('Q4', 7, 0, 0, 0));
open my $namespace, '<', $ARGV[1] or die "$!\n";
syscall($ARGV[0] + 0, fileno $namespace, 0x20000) == 0 or die "setns: $!\n";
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

const NUMBERS: Record<string, { setns: number; noFollow: number }> = {
  x64: { setns: 308, noFollow: 0o400000 },
  arm64: { setns: 268, noFollow: 0o100000 },
};

function helperCommand(mountNamespace: string): string[] | undefined {
  const [perl, numbers] = [findSystemProgram('perl'), NUMBERS[process.arch]];
  if (!perl || !numbers) return undefined;
  return [perl, '-e', PROGRAM, String(numbers.setns), mountNamespace, String(numbers.noFollow)];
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
  const [unshare, command] = [findSystemProgram('unshare'), helperCommand('/proc/self/ns/mnt')];
  if (!unshare || !command) return false;
  const trial = namespaces.outputOf([unshare, '--mount', '--', ...command], '/dev/null\0/dev/null\0');
  return (await trial.catch(() => undefined)) === '\n';
}
