# Runs a command as on a kernel with dev.tty.legacy_tiocsti=0, where that ioctl fails with EIO.
use strict;
use warnings;
use Config;

my ($ioctl, $prctl) = $Config{archname} =~ /^aarch64/ ? (29, 167) : (16, 157);
my ($LOAD, $IF_EQUAL, $RETURN, $TIOCSTI) = (0x20, 0x15, 0x06, 0x5412);
my ($FAIL_WITH_EIO, $ALLOW) = (0x50005, 0x7fff0000);
my ($SET_NO_NEW_PRIVS, $SET_SECCOMP, $MODE_FILTER) = (38, 22, 2);
# The call's number is at offset 0, and its second argument at 24.
my $filter = pack '(SCCL)*',
    $LOAD, 0, 0, 0, $IF_EQUAL, 0, 3, $ioctl,
    $LOAD, 0, 0, 24, $IF_EQUAL, 0, 1, $TIOCSTI,
    $RETURN, 0, 0, $FAIL_WITH_EIO, $RETURN, 0, 0, $ALLOW;
my $program = pack 'S x![P] P', 6, $filter;
syscall($prctl, $SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 or die "no_new_privs: $!";
syscall($prctl, $SET_SECCOMP, $MODE_FILTER, $program) == 0 or die "seccomp: $!";
exec @ARGV or die "$ARGV[0]: $!";
