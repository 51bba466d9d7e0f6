# For relayed-command.pl: gives this process the sandbox's limits, namespaces and filter, and takes all its rights.
use strict;
use POSIX ();

sub confine {
    my ($SET_DUMPABLE, $SET_SECCOMP, $CAPBSET_DROP, $SET_NO_NEW_PRIVS) = (4, 22, 24, 38);
    my ($PIDFD_OPEN, $CAPABILITY_VERSION) = (434, 0x20080522);
    my %CLONE_FLAGS = (
        mnt => 0x20000, cgroup => 0x2000000, uts => 0x4000000, ipc => 0x8000000,
        user => 0x10000000, pid => 0x20000000, net => 0x40000000,
    );
    my %settings = %{ $_[0] };
    my ($init, $setns, $prctl, $capset) = map { $settings{$_}[0] + 0 } qw(init setns prctl capset);

    for my $group (@{ $settings{cgroup} }) {
        open(my $members, '>', "$group/cgroup.procs") or fail('limits');
        syswrite($members, $$) or fail('limits');
    }
    if (my @move = @{ $settings{moveCommand} // [] }) {
        system({ $move[0] } @move, $$) == 0 or fail('limits');
    }

    # One call enters all namespaces (Linux 5.8). From here on, paths are the sandbox's, so no module may be loaded.
    my $sandbox = syscall($PIDFD_OPEN, $init, 0);
    $sandbox >= 0 && readlink("/proc/$init/ns/pid") eq $settings{pidNamespace}[0] or fail('the first process');
    my $flags = 0;
    $flags |= $CLONE_FLAGS{$_} for grep { readlink("/proc/$init/ns/$_") ne readlink("/proc/self/ns/$_") } keys %CLONE_FLAGS;
    syscall($setns, $sandbox, $flags) == 0 or fail('setns');
    POSIX::close($sandbox);

    # All is given up before the fork, so the sandbox never holds a process with more rights than its own.
    my $capability = 0;
    $capability++ while syscall($prctl, $CAPBSET_DROP, $capability, 0, 0, 0) == 0;
    $! == POSIX::EINVAL && $capability > 0 or fail('bounding set');
    syscall($capset, my $header = pack('L i', $CAPABILITY_VERSION, 0), my $none = "\0" x 24) == 0 or fail('capset');
    syscall($prctl, $SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 or fail('no_new_privs');
    my $filter = pack('H*', $settings{filter}[0]);
    syscall($prctl, $SET_SECCOMP, 2, my $program = pack('S x6 P', length($filter) / 8, $filter), 0, 0) == 0 or fail('seccomp');
    # Until its exec, the child holds this program's descriptors. This closes its /proc entry to the sandbox.
    syscall($prctl, $SET_DUMPABLE, 0, 0, 0, 0) == 0 or fail('dumpable');
}
