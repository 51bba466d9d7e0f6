import type { Duplex } from 'node:stream';
import { tooManyConnections } from '../admit/limit-refusals.js';
import { UNKNOWN_TARGET, outcomeOf } from '../admit/outcome.js';
import type { Services } from '../services.js';
import type { Target } from '../rules/target.js';
import { readMessage, type Parsed } from '../tunnel/read.js';
import { openTunnel } from '../tunnel/tunnel.js';
import { connectReply, parseConnect } from './connect.js';
import { serveSocks, SOCKS_VERSION } from './socks.js';

/** Serves a client of the proxy port, in whichever protocol it speaks. */
export async function serveProxyClient(services: Services, client: Duplex): Promise<void> {
  const { gate } = services;
  const reply = connectReply(client);
  let first: Target | 'socks' | 'http' | undefined;
  try {
    if (gate.sockets.isOverLimit(client)) throw tooManyConnections(gate.limits);
    first = await readMessage(client, parseFirstBytes, gate.limits);
  } catch (error) {
    const outcome = outcomeOf(error, 'bad-request');
    return reply.refuse(gate.record(UNKNOWN_TARGET, outcome), outcome);
  }
  if (first === undefined) client.destroy();
  else if (first === 'socks') await serveSocks(services, client);
  else if (first === 'http') (await services.http()).serveProxy(client);
  else await openTunnel(services, client, first, reply);
}

/** CONNECT is read here, because a tunnel needs no HTTP server and most runs need only tunnels. */
function parseFirstBytes(bytes: Buffer): Parsed<Target | 'socks' | 'http'> {
  if (bytes[0] === SOCKS_VERSION) return { value: 'socks', used: 0 };
  return 'CONNECT '.startsWith(bytes.toString('latin1', 0, 8))
    ? parseConnect(bytes)
    : { value: 'http', used: 0 };
}
