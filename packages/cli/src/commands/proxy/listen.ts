import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { connect, type ListenOptions, type Server } from 'node:net';
import { resolve } from 'node:path';
import { say } from '#core/internal/command.js';
import { lstat } from '#core/internal/host.js';
import { readPort } from '#core/internal/settings.js';
import { errnoOf, quoted, SbxError } from '#core/internal/text.js';

/** In bytes, on macOS. Linux takes a few more. */
const LONGEST_SOCKET_PATH = 103;

export function readAddress(text: string): ListenOptions {
  const [, host, port] = /^(?:\[?([^/]*?)\]?:)?(\d+)$/.exec(text) ?? [];
  if (port !== undefined) return { host: host || '127.0.0.1', port: port === '0' ? 0 : readPort(port) };
  if (text.includes(':') && !text.includes('/')) {
    throw new SbxError(
      'bad-input',
      `--listen: ${quoted(text)} has no port number. Write host:port, or a socket's path.`,
    );
  }
  const path = resolve(text);
  if (Buffer.byteLength(path) > LONGEST_SOCKET_PATH) {
    throw new SbxError(
      'bad-input',
      `--listen: ${quoted(path)} is too long for a socket. Use a shorter path.`,
    );
  }
  return { path };
}

export async function listen(server: Server, address: ListenOptions): Promise<void> {
  if (address.path && lstat(address.path)) await removeIfStale(address.path);
  await new Promise<void>((done, fail) =>
    server.on('error', fail).listen({ ...address, backlog: 4096 }, done),
  ).catch((error: unknown) => {
    throw new SbxError(
      'bad-input',
      `--listen: cannot listen on ${address.path ?? `${address.host}:${address.port}`} (${errnoOf(error)}). Use another address.`,
    );
  });
  const bound = server.address() ?? '';
  if (typeof bound === 'string') chmodSync(bound, 0o600);
  else if (!/^(127\.|::1$)/.test(bound.address)) {
    say('the proxy has no password, so anyone who reaches this address can use it.');
  }
  say(`listening on ${typeof bound === 'string' ? bound : `${bound.address}:${bound.port}`}`);
}

async function removeIfStale(path: string): Promise<void> {
  if (!lstat(path)?.isSocket()) {
    throw new SbxError(
      'bad-input',
      `--listen: ${quoted(path)} exists and is not a socket. Use another path.`,
    );
  }
  const probe = connect(path);
  const isStale = await once(probe, 'connect').then(
    () => false,
    (error) => errnoOf(error) === 'ECONNREFUSED',
  );
  probe.destroy();
  if (!isStale) {
    throw new SbxError(
      'bad-input',
      `--listen: a program is already listening on ${quoted(path)}. Stop it, or use another path.`,
    );
  }
  rmSync(path);
}
