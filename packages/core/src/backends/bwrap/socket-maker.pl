# Does the job of socket-maker.cjs, and so writes the messages of Node's IPC channel by hand.
# Its argument is the number of the sendmsg system call. Loading a module would double its start time, so it
# spells out Linux's constants and the 64-bit layout of msghdr.
my ($AF_INET, $AF_INET6, $SOCK_STREAM, $SOCK_DGRAM) = (2, 10, 1, 2);
my ($SOL_SOCKET, $SO_REUSEADDR, $SCM_RIGHTS, $IPPROTO_IPV6, $IPV6_V6ONLY) = (1, 2, 1, 41, 26);
my ($F_SETFL, $O_NONBLOCK) = (4, 2048);
my %types = (listen => 'net.Server', connect => 'net.Socket', bind => 'dgram.Socket');

# Returns the socket, or nothing with the reason in $!.
sub open_socket {
  my ($kind, $ip, $address, $port) = @_;
  my $place = $ip == 4 ? pack('S n C4 x8', $AF_INET, $port, split /\./, $address)
    : do { require Socket; Socket::pack_sockaddr_in6($port, Socket::inet_pton($AF_INET6, $address)) };
  socket(my $socket, $ip == 4 ? $AF_INET : $AF_INET6, $kind eq 'bind' ? $SOCK_DGRAM : $SOCK_STREAM, 0) or return;
  if ($ip == 6) { setsockopt($socket, $IPPROTO_IPV6, $IPV6_V6ONLY, 1) or return }
  if ($kind eq 'connect') { connect($socket, $place) or return }
  if ($kind eq 'bind') { bind($socket, $place) or return }
  if ($kind eq 'listen') {
    setsockopt($socket, $SOL_SOCKET, $SO_REUSEADDR, 1) && bind($socket, $place) && listen($socket, 4096) or return;
  }
  # Node uses a passed socket as it is. A blocking one would freeze all of sbx in accept() or write().
  fcntl($socket, $F_SETFL, $O_NONBLOCK) or return;
  return $socket;
}

open my $channel, '+<&=', $ENV{NODE_CHANNEL_FD} or die;
while (<$channel>) {
  my ($id, $kind, $address, $port) = /"id":(\d+),"kind":"(\w+)","address":"(.+)","port":(\d+)/ or next;
  my $ip = $address =~ /:/ ? 6 : 4;
  my $socket = open_socket($kind, $ip, $address, $port);
  if (!$socket) {
    syswrite($channel, qq({"id":$id,"errno":) . ($! + 0) . "}\n");
    next;
  }
  my $text = qq({"cmd":"NODE_HANDLE","type":"$types{$kind}","dgramType":"udp$ip","msg":{"id":$id}}\n);
  my $vector = pack 'P Q', $text, length $text;
  my $rights = pack 'Q i i i x4', 20, $SOL_SOCKET, $SCM_RIGHTS, fileno $socket;
  my $header = pack 'x16 P Q P Q x8', $vector, 1, $rights, length $rights;
  syscall($ARGV[0] + 0, fileno $channel, $header, 0) > 0 or die;
}
