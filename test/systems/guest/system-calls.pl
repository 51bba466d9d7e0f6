# Prints how the kernel answers calls that the sandbox's filter refuses, and two that it leaves alone.
use strict;
use POSIX ();

my %NUMBERS = (
    x86_64  => { ioctl => 16, socket => 41,  keyctl => 250, unshare => 272 },
    aarch64 => { ioctl => 29, socket => 198, keyctl => 219, unshare => 97 },
);
my %number = (%{ $NUMBERS{ (POSIX::uname())[4] } }, io_uring_setup => 425, clone3 => 435);
my ($TCGETS, $TIOCSTI, $CLONE_NEWUSER) = (0x5401, 0x5412, 0x10000000);
my $buffer = "\0" x 128;
open(my $null, '<', '/dev/null') or die $!;

sub report {
    my ($label, $call, @arguments) = @_;
    my $result = syscall($number{$call}, @arguments);
    my ($error) = grep { $!{$_} } sort keys %!;
    print "$label ", $result < 0 ? $error : 'ok', "\n";
}

report('TCGETS', 'ioctl', fileno($null), $TCGETS, $buffer);
report('TIOCSTI', 'ioctl', fileno($null), $TIOCSTI, $buffer);
report('socket', 'socket', 2, 1, 0);
report('keyctl', 'keyctl', 9999, 0, 0);
report('io_uring', 'io_uring_setup', 0, 0);
report('clone3', 'clone3', 0, 0);
report('userns', 'unshare', $CLONE_NEWUSER);
