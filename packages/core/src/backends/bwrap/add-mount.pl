# Shows a path of the host in a running sandbox. The tree gets its masks in a mount namespace of this program's
# own, and is then attached in one step. Every path is opened without following a link, and used by descriptor.
# The arguments are the numbers of setns, unshare and umount2, and the sandbox's mount namespace. Standard input brings
# NUL-separated steps of three words each.
use strict;

my ($OPEN_TREE, $MOVE_MOUNT, $OPENAT2, $MOUNT_SETATTR) = (428, 429, 437, 442);
my ($AT_FDCWD, $AT_EMPTY_PATH, $AT_RECURSIVE, $OPEN_TREE_CLONE, $BOTH_PATHS_EMPTY) = (-100, 0x1000, 0x8000, 1, 0x44);
my ($READ_ONLY, $NOSUID_NODEV, $MS_PRIVATE, $CLONE_NEWNS) = (1, 6, 0x40000, 0x20000);
my ($O_PATH, $O_CREAT_EXCL, $NO_SYMLINKS, $ENOENT, $ELOOP) = (0x200000, 0300, 4, 2, 40);
my ($MNT_DETACH, $UMOUNT_NOFOLLOW) = (2, 8);
my ($setns, $unshare, $umount, $namespace_path) = @ARGV;
my $empty = '';

sub checked {
    my ($result, $what) = @_;
    return $result if $result >= 0;
    die $! == $ELOOP ? "a link is in the way of $what\n" : "$what: $!\n";
}

sub try_open {
    my ($folder, $path) = @_;
    return syscall($OPENAT2, $folder, "$path", my $how = pack('Q3', $O_PATH, 0, $NO_SYMLINKS), 24);
}

sub open_path { checked(try_open($AT_FDCWD, $_[0]), $_[0]) }

sub set_attributes {
    my ($tree, $depth, $set, $clear) = @_;
    my $attributes = pack('Q4', $set, $clear, $MS_PRIVATE, 0);
    checked(syscall($MOUNT_SETATTR, $tree, $empty, $AT_EMPTY_PATH | $depth, $attributes, 32), 'mount_setattr');
}

sub copy_tree {
    my ($path, $attributes) = @_;
    my $flags = $OPEN_TREE_CLONE | $AT_EMPTY_PATH | $AT_RECURSIVE;
    my $tree = checked(syscall($OPEN_TREE, open_path($path), $empty, $flags), $path);
    set_attributes($tree, $AT_RECURSIVE, $attributes, 0);
    return $tree;
}

sub attach {
    my ($tree, $path) = @_;
    checked(syscall($MOVE_MOUNT, $tree, $empty, open_path($path), $empty, $BOTH_PATHS_EMPTY), $path);
}

my ($tree, $is_folder, $host_processes);

# Changes to the folder that holds `path`, making what is missing, and returns the last name.
sub enter_parent {
    my ($path) = @_;
    my @names = grep { length } split(m{/}, $path);
    my $last = pop(@names);
    # The sandbox's root is read-only. A detached copy of it is not, and holds the same files.
    my $folder = copy_tree('/', 0);
    set_attributes($folder, 0, 0, $READ_ONLY);
    for my $name (@names, undef) {
        chdir($host_processes) && chdir("self/fd/$folder") or checked(-1, $path);
        last if !defined $name;
        mkdir($name, 0755) if try_open($folder, $name) < 0 && $! == $ENOENT;
        $folder = checked(try_open($folder, $name), $path);
    }
    return $last;
}

my %steps = (
    pin => sub { attach(copy_tree($_[0], 0), $_[0]) },
    mask => sub { attach(copy_tree($_[1], $READ_ONLY | $NOSUID_NODEV), $_[0]) },
    take => sub {
        my ($path, $kind) = @_;
        $tree = copy_tree($path, $NOSUID_NODEV | ($kind eq 'writable' ? 0 : $READ_ONLY));
        $is_folder = -d "/proc/self/fd/$tree";
    },
    enter => sub {
        opendir($host_processes, '/proc') or checked(-1, '/proc');
        open(my $namespace, '<', $namespace_path) or checked(-1, 'the sandbox');
        checked(syscall($setns + 0, fileno($namespace), $CLONE_NEWNS), 'setns');
    },
    lift => sub {
        my ($folder, $name) = map { "$_" } @_;
        chdir($host_processes) && chdir('self/fd/' . open_path($folder)) or checked(-1, $folder);
        checked(syscall($umount + 0, $name, $MNT_DETACH | $UMOUNT_NOFOLLOW), $name);
        # A renewal may have put one mount over another.
        1 while syscall($umount + 0, $name, $MNT_DETACH | $UMOUNT_NOFOLLOW) == 0;
    },
    link => sub {
        my ($path, $target) = @_;
        my $name = enter_parent($path);
        readlink($name) eq $target || symlink($target, $name) or checked(-1, $path);
    },
    show => sub {
        my ($path) = @_;
        my $name = enter_parent($path);
        if (!lstat($name)) {
            $is_folder ? mkdir($name, 0755) : sysopen(my $file, $name, $O_CREAT_EXCL, 0644) or checked(-1, $path);
        }
        attach($tree, $path);
    },
);

checked(syscall($unshare + 0, $CLONE_NEWNS), 'unshare');
set_attributes(open_path('/'), $AT_RECURSIVE, 0, 0);
$/ = "\0";
chomp(my @words = <STDIN>);
while (my ($step, @arguments) = splice(@words, 0, 3)) { $steps{$step}->(@arguments) }
