import { createSocket, type Socket } from 'node:dgram';
import { once } from 'node:events';
import type { TestContext } from 'node:test';
import { closeDatagrams } from '../../src/admit/sockets.js';

export async function bindDatagrams(t: TestContext, address: string, port = 0): Promise<Socket> {
  const socket = createSocket('udp4');
  t.after(() => closeDatagrams(socket));
  await once(socket.bind(port, address), 'listening');
  return socket;
}
