import { Client } from '../http/undici-client.js';
import { answerInMemory } from './memory-server.js';

const { setFlagsFromString } = process.getBuiltinModule('node:v8');
const TIERING = ['wasm-lazy-compilation', 'wasm-dynamic-tiering', 'wasm-tier-up'];

/**
 * Makes undici compile its WebAssembly parser now, with V8's baseline compiler alone. Otherwise the first reply
 * waits for that, and then sets off an optimising compile that takes a tenth of a second from the agent.
 * V8 gives a module its tiers as it is compiled, and accepts no cached code while a flag is changed.
 */
function compileAtBaseline(compile: () => void): void {
  for (const flag of TIERING) setFlagsFromString(`--no-${flag}`);
  try {
    compile();
  } finally {
    for (const flag of TIERING) setFlagsFromString(`--${flag}`);
  }
}

/** Sends one request to a stream in memory, since undici compiles its parser at the first connection. */
export function compileReplyParser(): Promise<void> {
  const server = answerInMemory('HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 1\r\n\r\n.');
  const client = new Client('http://memory.invalid', {
    connect: (_options, done) => queueMicrotask(() => compileAtBaseline(() => done(null, server))),
  });
  return new Promise((resolve, reject) => {
    client.dispatch(
      { method: 'GET', path: '/' },
      { onRequestStart() {}, onResponseEnd: () => resolve(), onResponseError: (_, error) => reject(error) },
    );
  });
}
