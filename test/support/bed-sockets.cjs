// Runs in one of the bed's networks, and hands sockets to the test process.
const { createSocket } = require('node:dgram');
const { createServer, Socket } = require('node:net');

process.on('message', ({ id, action, address, port }) => {
  const socket = {
    listen: createServer,
    bind: () => createSocket('udp4'),
    connect: () => new Socket().pause(),
  }[action]();
  const finish = () => {
    if (action !== 'connect') socket.close();
    process.send({ id, done: true });
  };
  socket.on('error', ({ code }) => process.send({ id, code }));
  socket[action](port, address, () => process.send({ id }, socket, finish));
});
process.on('disconnect', () => process.exit());
