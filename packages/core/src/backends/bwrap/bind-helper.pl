# Node cannot make these system calls, and mount(8) follows links. Each path is opened with RESOLVE_NO_SYMLINKS and
# then used by descriptor, and a mount is read-only before it is attached. The numbers are the same on every
# architecture: open_tree 428, move_mount 429, close_range 436, openat2 437 and mount_setattr 442 (Linux 5.12).
# The arguments are the number of setns and the mount namespace, or that of unshare and nothing, and then O_NOFOLLOW.
# It prints a line for each bind, empty on success. In a namespace of its own it tries one bind, and reads no input.
my ($none, $how, $read_only) = ('', pack('Q3', 0x200000 | $ARGV[2], 0, 4), pack('Q4', 7, 0, 0, 0));
my $namespace;
if ($ARGV[1]) { open $namespace, '<', $ARGV[1] or die "$!\n" }
syscall($ARGV[0] + 0, $namespace ? fileno $namespace : (), 0x20000) == 0 or die "namespace: $!\n";
syscall(442, -1, $none, 0x1000, $read_only, 32); $! == 9 or die "mount_setattr: $!\n";
$/ = "\0";
chomp(my @paths = $namespace ? <STDIN> : ('/dev/null') x 2);
my ($opened, $from) = ('', -1);
while (my ($source, $target) = splice @paths, 0, 2) {
  # Most binds in a row have the same source.
  if ($source ne $opened || $from < 0) {
    syscall 436, $from, $from, 0 if $from >= 0;
    ($opened, $from) = ($source, syscall 437, -100, $source, $how, 24);
  }
  my ($onto, $tree) = (-1);
  my $is_made = $from >= 0
    && ($onto = syscall 437, -100, $target, $how, 24) >= 0
    && ($tree = syscall 428, $from, $none, 0x9001) >= 0
    && syscall(442, $tree, $none, 0x9000, $read_only, 32) == 0
    && syscall(429, $tree, $none, $onto, $none, 0x44) == 0;
  print $is_made ? "\n" : "$!\n";
  syscall 436, $onto, 0x7fffffff, 0 if $onto >= 0;
}
