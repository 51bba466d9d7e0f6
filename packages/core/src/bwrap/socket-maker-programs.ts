import { findSystemProgram } from '../host/programs.js';

// A socket maker runs in the sandbox's network namespace, opens the sockets that it is asked for, and passes them
// out over Node's IPC channel. There are two, which take the same requests.

const IN_NODE = `const net = require('node:net');
process.on('disconnect', () => process.exit()).on('message', ({ id, kind, address, port }) => {
  const pass = () => process.send({ id }, socket, () => kind === 'connect' || socket.close());
  const socket =
    kind === 'listen' ? net.createServer().listen({ host: address, port, backlog: 4096, ipv6Only: true }, pass)
    : kind === 'connect' ? new net.Socket({ allowHalfOpen: true }).pause().connect(port, address, pass)
    : require('node:dgram').createSocket(address.includes(':') ? 'udp6' : 'udp4').bind(port, address, pass);
  socket.on('error', ({ errno }) => process.send({ id, errno: -errno }));
});`;

// It loads no module for IPv4, so it uses Linux's numbers: the families 2 and 10, SO_REUSEADDR and IPV6_V6ONLY,
// and a 64-bit msghdr with one SCM_RIGHTS descriptor. Its argument is the number of sendmsg.
const IN_PERL = String.raw`open my $channel, '+<&=', $ENV{NODE_CHANNEL_FD} or die;
my %types = (listen => 'net.Server', connect => 'net.Socket', bind => 'dgram.Socket');
while (<$channel>) {
  my ($id, $kind, $address, $port) = /"id":(\d+),"kind":"(\w+)","address":"(.+)","port":(\d+)/ or next;
  my $ip = $address =~ /:/ ? 6 : 4;
  my $place = $ip == 4 ? pack('S n C4 x8', 2, $port, split /\./, $address)
    : do { require Socket; Socket::pack_sockaddr_in6($port, Socket::inet_pton(10, $address)) };
  my $socket;
  my $opened = socket($socket, $ip == 4 ? 2 : 10, $kind eq 'bind' ? 2 : 1, 0)
    && ($ip == 4 || setsockopt $socket, 41, 26, 1)
    && ($kind eq 'connect' ? connect $socket, $place
      : $kind eq 'bind' ? bind $socket, $place
      : setsockopt($socket, 1, 2, 1) && bind($socket, $place) && listen $socket, 4096);
  $opened or syswrite($channel, qq({"id":$id,"errno":) . ($! + 0) . "}\n"), next;
  my $text = qq({"cmd":"NODE_HANDLE","type":"$types{$kind}","dgramType":"udp$ip","msg":{"id":$id}}\n);
  my ($vector, $rights) = (pack('P Q', $text, length $text), pack('Q i i i x4', 20, 1, 1, fileno $socket));
  my $header = pack 'x16 P Q P Q x8', $vector, 1, $rights, length $rights;
  syscall($ARGV[0] + 0, fileno $channel, $header, 0) > 0 or die;
}`;

const SENDMSG: Record<string, string> = { x64: '46', arm64: '211' };

export const nodeSocketMaker = (node = process.execPath): string[] => [node, '-e', IN_NODE];

/** The system's Perl where there is one: it is ready in 3 ms, and a second Node would be a third of a start. */
export function quickestSocketMaker(): string[] {
  const [perl, sendmsg] = [findSystemProgram('perl'), SENDMSG[process.arch]];
  return perl && sendmsg ? [perl, '-e', IN_PERL, sendmsg] : nodeSocketMaker();
}
