# Prints an empty line when it is ready, and then each port that refuses a connection,
# followed by its address unless that is the loopback's.
# It ends when the other end of its standard output does. Modules would take longer to load than all of this.
my ($AF_INET, $AF_INET6, $SOCK_RAW, $TCP, $SOL_SOCKET, $SO_ATTACH_FILTER, $DONT_WAIT) = (2, 10, 3, 6, 1, 26, 64);
my @sockets;
# A raw IPv4 socket gets the IP header too.
for ([$AF_INET, 20], [$AF_INET6, 0]) {
  my ($family, $tcp) = @$_;
  socket(my $socket, $family, $SOCK_RAW, $TCP) or next;
  # The kernel passes on only a closed port's answer: RST and ACK, with sequence number 0.
  my $filter = pack '(SCCL)*',
    0x30, 0, 0, $tcp + 13, 0x15, 0, 3, 0x14,
    0x20, 0, 0, $tcp + 4, 0x15, 0, 1, 0,
    0x06, 0, 0, 64, 0x06, 0, 0, 0;
  setsockopt($socket, $SOL_SOCKET, $SO_ATTACH_FILTER, pack('S x![P] P', 6, $filter)) or next;
  push @sockets, [$socket, $tcp];
}
$| = 1;
print "\n";

my ($watched, $second, %printed) = ('');
vec($watched, $_, 1) = 1 for 1, map { fileno $_->[0] } @sockets;
while (1) {
  select(my $ready = $watched, undef, undef, undef);
  # Each line is printed once a second at most.
  ($second, %printed) = (time) if $second != time;
  for (@sockets) {
    my ($socket, $tcp) = @$_;
    for (1 .. 1000) {
      defined recv($socket, my $packet, 64, $DONT_WAIT) or last;
      my $line = unpack 'n', substr $packet, $tcp;
      # Captured addresses are local too, and stand for other hosts.
      $line .= ' ' . join '.', unpack 'x12 C4', $packet if $tcp && ord(substr $packet, 12) != 127;
      print "$line\n" if !$printed{$line}++;
    }
  }
  last if vec($ready, 1, 1);
}
# sbx waits for this, and an exit would first close the raw sockets, which is slow.
shutdown STDOUT, 2;
