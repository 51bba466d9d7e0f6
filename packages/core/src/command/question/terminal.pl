# The terminal calls that Node lacks. Reads one request a line, and answers each with one line.
# When its input ends, even because sbx was killed, it puts the terminal's mode back.
use strict;
use warnings;
use POSIX qw(:termios_h EFAULT);

my ($TIOCSTI, $TIOCGWINSZ, $TIOCSWINSZ, $FIONREAD) = (0x5412, 0x5413, 0x5414, 0x541B);
$SIG{$_} = 'IGNORE' for qw(INT QUIT TSTP TTIN TTOU PIPE);
$| = 1;
open(my $tty, '+<', '/dev/tty') or exit 1;
my $saved;

sub mode {
    my $mode = POSIX::Termios->new;
    $mode->getattr(fileno $tty) or exit 1;
    return $mode;
}

sub size {
    my $size = "\0" x 8;
    ioctl($tty, $TIOCGWINSZ, $size);
    return unpack('S4', $size);
}

sub restore {
    $saved->setattr(fileno $tty, TCSANOW) if $saved;
    undef $saved;
    return '';
}

my %requests = (
    # The sandbox may have set any flag, such as one that turns another byte into Ctrl-Y, or stopped the output.
    raw => sub {
        $saved = mode();
        my $raw = mode();
        $raw->setiflag($raw->getiflag & ICRNL);
        $raw->setoflag(0);
        $raw->setlflag(0);
        $raw->setcc($_, 0) for VMIN, VTIME;
        $raw->setattr(fileno $tty, TCSANOW) or exit 1;
        POSIX::tcflow(fileno $tty, TCOON);
        return (size())[1];
    },
    # Line mode with no echo, in which Ctrl-Y ends a line too. Ctrl-D and Ctrl-Z are left for the next reader.
    lines => sub {
        $saved = mode();
        my $lines = mode();
        $lines->setlflag(($lines->getlflag | ICANON) & ~ECHO);
        $lines->setcc(VEOL, 0x19);
        $lines->setcc($_, 0) for VEOF, VSUSP;
        $lines->setattr(fileno $tty, TCSANOW) or exit 1;
        return '';
    },
    restore => \&restore,
    count => sub {
        my $count = pack('i', 0);
        ioctl($tty, $FIONREAD, $count) or exit 1;
        return unpack('i', $count);
    },
    read => sub {
        sysread($tty, my $bytes, 4096);
        return unpack('H*', $bytes // '');
    },
    # The kernel checks the permission before it finds that there is no byte.
    canPutBack => sub { return !ioctl($tty, $TIOCSTI, 0) && $! == EFAULT ? 'yes' : 'no' },
    putBack => sub {
        ioctl($tty, $TIOCSTI, $_) for split //, pack('H*', shift // '');
        return '';
    },
    # Full-screen programs draw everything again when the width changes.
    redraw => sub {
        my @size = size();
        return '' if $size[1] < 2;
        my @narrow = ($size[0], $size[1] - 1, @size[2, 3]);
        ioctl($tty, $TIOCSWINSZ, my $first = pack('S4', @narrow));
        select(undef, undef, undef, 0.4);
        ioctl($tty, $TIOCSWINSZ, my $second = pack('S4', @size)) if "@{[size()]}" eq "@narrow";
        return '';
    },
);

while (my $line = <STDIN>) {
    my ($name, @arguments) = split ' ', $line;
    print $requests{$name}->(@arguments), "\n";
}
restore();
