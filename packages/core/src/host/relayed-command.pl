# Runs a command for `sbx exec`, and exits with its status. A back end may define `confine`, to be called first.
# The command gets pipes or a terminal of its own: the sandbox outlives it, and would keep the user's.
# Descriptor 4 brings the settings, as NUL-separated pairs. Descriptor 3 is told "started" or why not, and then
# brings lines of "size ROWS COLUMNS" and "signal NAME".
use strict;
use POSIX ();

my ($TCGETS, $TCSETS, $TIOCSCTTY, $TIOCSWINSZ, $TIOCSPTLCK, $TIOCGPTPEER) = (0x5401, 0x5402, 0x540E, 0x5414, 0x40045431, 0x5441);
my ($IUTF8, $PIDFD_OPEN) = (0x4000, 434);
# More than a pipe holds, so that only a background job's later output is dropped.
my $MAX_DRAINED = 2**21;

open(my $control, '+<&=', 3) or exit 125;
my $input_copier;

sub fail {
    syswrite($control, "$_[0]: $!\n");
    kill('KILL', $input_copier) if $input_copier;
    POSIX::_exit(125);
}

my %settings;
{
    open(my $file, '<&=', 4) or fail('settings');
    local $/ = "\0";
    chomp(my @words = <$file>);
    while (my ($name, $value) = splice(@words, 0, 2)) { push(@{ $settings{$name} }, $value) }
}
opendir(my $descriptors, '/proc/self/fd') or fail('descriptors');
my @strays = grep { /^\d+$/ && $_ > 3 } readdir($descriptors);
closedir($descriptors);
POSIX::close($_) for @strays;

sub wait_readable {
    my $ready = '';
    my $timeout = shift;
    vec($ready, $_, 1) = 1 for @_;
    return select($ready, undef, undef, $timeout) > 0 ? $ready : '';
}

sub make_pipe {
    pipe(my $reader, my $writer) or fail('pipe');
    return ($reader, $writer);
}

sub resize {
    ioctl($_[0], $TIOCSWINSZ, my $size = pack('S4', $_[1], $_[2], 0, 0));
}

sub open_terminal {
    my $flags = POSIX::O_RDWR | POSIX::O_NOCTTY;
    sysopen(my $master, $settings{ptmx}[0], $flags) or fail('terminal');
    ioctl($master, $TIOCSPTLCK, my $unlocked = pack('i', 0)) or fail('terminal');
    my $number = ioctl($master, $TIOCGPTPEER, $flags) or fail('terminal');
    open(my $slave, '+<&=', $number + 0) or fail('terminal');
    ioctl($slave, $TCGETS, my $mode = "\0" x 64) or fail('terminal');
    substr($mode, 0, 4) = pack('L', unpack('L', $mode) | $IUTF8);
    ioctl($slave, $TCSETS, $mode);
    resize($master, @{ $settings{size} });
    return ($master, $slave);
}

# The command's three streams, and this side's end of each.
my (@inner, @outer);
my ($master, $slave) = $settings{size} ? open_terminal() : ();
($inner[0], $outer[0]) = $master ? ($slave, $master) : make_pipe();
($outer[1], $inner[1]) = $master ? ($master, $slave) : make_pipe();
($outer[2], $inner[2]) = $settings{errorsOnTerminal} ? (undef, $slave) : make_pipe();
my ($has_ended, $is_running) = make_pipe();

# Copies in a process of its own, which stays outside the sandbox. At the end it passes on what is waiting.
sub start_copier {
    my ($from, $to) = @_;
    my $pid = fork() // fail('fork');
    return $pid if $pid;
    for my $number (0 .. 2, map { fileno($_) } grep { $_ } @inner, @outer, $control, $is_running) {
        POSIX::close($number) if $number != $from && $number != $to;
    }
    for (my $drained = 0; $drained < $MAX_DRAINED;) {
        my $is_over = vec(wait_readable(undef, $from, fileno($has_ended)), fileno($has_ended), 1);
        last if $is_over && !wait_readable(0, $from);
        my $count = POSIX::read($from, my $bytes, 65536);
        last if !$count || $count == 0;
        $drained += $count if $is_over;
        while (length $bytes) {
            substr($bytes, 0, POSIX::write($to, $bytes, length $bytes) // POSIX::_exit(0)) = '';
        }
    }
    POSIX::_exit(0);
}

$input_copier = start_copier(0, fileno($outer[0]));
start_copier(fileno($outer[$_]), $_) for grep { $outer[$_] } 1, 2;
close($_) for grep { $_ && $_ != $master } @outer;
POSIX::dup2(fileno($inner[$_]), $_) // fail('dup2') for 0 .. 2;
close($_) for @inner;

confine(\%settings) if defined &confine;

my $command = fork() // fail('fork');
if ($command == 0) {
    close($_) for grep { $_ } $control, $master, $has_ended, $is_running;
    POSIX::setsid();
    ioctl(STDIN, $TIOCSCTTY, 0) if $master;
    %ENV = map { split(/=/, $_, 2) } @{ $settings{variable} };
    exec { $settings{word}[0] } @{ $settings{word} } or POSIX::_exit(125);
}
POSIX::close($_) for 0 .. 2;
$SIG{PIPE} = 'IGNORE';
my $exit = syscall($PIDFD_OPEN, $command, 0);
$exit >= 0 or kill('KILL', $command) && fail('pidfd_open');
syswrite($control, "started\n");

my $requests = '';
until (vec(wait_readable(undef, $exit, fileno($control)), $exit, 1)) {
    sysread($control, $requests, 4096, length $requests) or last;
    while ($requests =~ s/^(\w+) (.*)\n//) {
        my ($name, @values) = ($1, split(' ', $2));
        resize($master, @values) if $name eq 'size' && $master;
        kill($values[0], -$command) || kill($values[0], $command) if $name eq 'signal';
    }
}
waitpid($command, 0);
my $status = $? & 127 ? 128 + ($? & 127) : $? >> 8;
kill('KILL', $input_copier);
POSIX::_exit($status);
