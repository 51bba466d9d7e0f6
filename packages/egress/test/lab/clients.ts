import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import type { Duplex, Readable } from 'node:stream';
import type { TestContext } from 'node:test';

const PATH = `${process.env.PATH}:/usr/sbin`;

export async function dial(port: number, host = '127.0.0.1'): Promise<Socket> {
  const socket = connect({ port, host, allowHalfOpen: true, noDelay: true });
  socket.on('error', () => {});
  await once(socket, 'connect');
  return socket.unref();
}

/** Reads until the text matches or the stream is over, and leaves the stream paused. */
export function read(stream: Readable, pattern?: RegExp): Promise<string> {
  return new Promise((resolve) => {
    let text = '';
    const finish = () => {
      stream.off('data', collect).off('end', finish).off('close', finish).pause();
      resolve(text);
    };
    const collect = (chunk: Buffer) => {
      text += chunk.toString('latin1');
      const match = pattern?.exec(text);
      if (!match) return;
      const rest = text.slice(match.index + match[0].length);
      text = text.slice(0, text.length - rest.length);
      finish();
      if (rest) stream.unshift(Buffer.from(rest, 'latin1'));
    };
    if (stream.destroyed || stream.readableEnded) return resolve('');
    stream.on('data', collect).on('end', finish).on('close', finish).resume();
  });
}

export async function tunnel(proxy: { port: number }, authority: string) {
  const socket = await dial(proxy.port);
  socket.write(`CONNECT ${authority} HTTP/1.1\r\n\r\n`);
  const head = await read(socket, /\r\n\r\n/);
  return { socket, status: statusOf(head), line: head.split('\r\n')[0]! };
}

/** Sends raw bytes, half-closes, and returns all that comes back. */
export async function exchange(proxy: { port: number }, bytes: string | Buffer): Promise<string> {
  const socket = await dial(proxy.port);
  return read(socket.end(bytes)).finally(() => socket.destroy());
}

export async function echoes(socket: Duplex): Promise<boolean> {
  socket.write('ping');
  return (await read(socket, /ping/)) === 'ping';
}

export const statusOf = (reply: string) => Number(reply.slice(9, 12));

/** Runs a program with nothing but PATH and `env` in its environment. */
export function run(program: string, args: string[], env: Record<string, string> = {}) {
  return new Promise<{ failed: boolean; stdout: string; stderr: string }>((resolve) => {
    const options = { env: { PATH, ...env }, timeout: 30_000 };
    execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ failed: !!error, stdout, stderr }),
    ).stdin!.end();
  });
}

export const curl = (...args: string[]) => run('curl', ['-q', '-sS', ...args]);

/** Skips the test if a program is missing. In CI that is a failure. */
export function lacks(t: TestContext, program: string): boolean {
  if (PATH.split(':').some((folder) => existsSync(join(folder, program)))) return false;
  if (process.env.CI === 'true') throw new Error(`${program} is not installed`);
  t.skip(`${program} is not installed`);
  return true;
}
