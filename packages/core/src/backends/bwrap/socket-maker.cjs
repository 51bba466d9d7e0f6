// Opens the sockets that sbx asks for in this network namespace, and passes them out over the IPC channel.
const net = require('node:net');

const openers = {
  listen: (host, port, done) =>
    net.createServer().listen({ host, port, backlog: 4096, ipv6Only: true }, done),
  connect: (host, port, done) => new net.Socket({ allowHalfOpen: true }).pause().connect(port, host, done),
  bind: (host, port, done) =>
    require('node:dgram')
      .createSocket(host.includes(':') ? 'udp6' : 'udp4')
      .bind(port, host, done),
};

process.on('disconnect', () => process.exit());
process.on('message', ({ id, kind, address, port }) => {
  const socket = openers[kind](address, port, () =>
    process.send({ id }, socket, () => {
      // Node itself closes a connection that it has passed on.
      if (kind !== 'connect') socket.close();
    }),
  );
  socket.on('error', ({ errno }) => process.send({ id, errno: -errno }));
});
