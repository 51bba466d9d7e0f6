import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { request, type IncomingMessage, type RequestListener, type RequestOptions } from 'node:http';
import { join } from 'node:path';
import type { TestContext } from 'node:test';
import { connect } from 'node:tls';
import { curl, tunnel } from './clients.js';
import { startProxy, temporaryFolder, type Setup } from './proxy.js';
import { serverAuthority, webServer } from './servers.js';

export const KEY = 'sk-fake-0123456789abcdefghijklmnop';
export const PLACEHOLDER = 'sk-fake-placeholderplaceholderplac';

/** A TLS server called api.test behind a proxy that, by default, holds a key for it. */
export async function startIntercepted(
  t: TestContext,
  serve?: RequestListener,
  setup?: (host: string) => Setup,
) {
  const { port, seen, server } = await webServer(t, { name: 'api.test', serve });
  const host = `api.test:${port}`;
  const folder = temporaryFolder(t);
  const [serverCa, ca] = [join(folder, 'server.pem'), join(folder, 'run.pem')];
  writeFileSync(serverCa, serverAuthority.pem);
  const custom = setup?.(host);
  const proxy = await startProxy(t, {
    allow: [host],
    secrets: [{ host, value: KEY, placeholder: PLACEHOLDER }],
    ...custom,
    environment: { NODE_EXTRA_CA_CERTS: serverCa, ...custom?.environment },
  });
  const pem = (await proxy.egress.authority()) ?? serverAuthority.pem;
  writeFileSync(ca, pem);

  const open = async () => {
    const secure = connect({ socket: (await tunnel(proxy, host)).socket, servername: 'api.test', ca: pem });
    await once(secure, 'secureConnect');
    return secure.on('error', () => {});
  };
  const begin = async (options: RequestOptions = {}) => {
    const secure = await open();
    return request({ createConnection: () => secure, ...options, headers: { host, ...options.headers } }).on(
      'error',
      () => {},
    );
  };
  const send = async (options?: RequestOptions) =>
    (await once((await begin(options)).end(), 'response'))[0] as IncomingMessage;
  const get = (path: string, ...args: string[]) =>
    curl('-x', proxy.url, '--cacert', ca, '--path-as-is', ...args, `https://${host}${path}`);
  return { ...proxy, host, seen, server, folder, ca, open, begin, send, get };
}
