import type { ChildProcess } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { ownAddress, resolverAddress } from '../network/addresses.js';
import { createAuthority } from '../network/certificates.js';
import type { ServedRequest } from '../network/recording.js';
import { Resolver } from '../network/resolver.js';
import { Sockets, type DatagramHandler, type Listener } from '../network/sockets.js';
import { WebHosts, type RequestHandler, type ServeOptions } from '../network/web-hosts.js';
import { runCommand, spawnCommand, type RunResult, type SpawnOptions } from './commands.js';
import { createNamespaces } from './namespaces.js';
import { labUser, systemFolders, writeSystemFiles } from './system-files.js';
import { openTerminal, type Terminal, type TerminalOptions } from './terminal.js';

/** A machine with no route out, whose hosts are handlers in this process. Paths are the same inside. */
export interface Lab {
  readonly root: string;
  readonly home: string;
  readonly project: string;
  /** The whole environment of a command. */
  readonly env: Record<string, string>;
  /** The authority that signed every host's certificate. */
  readonly caFile: string;
  /** The one address besides loopback that the lab's machine counts as its own. */
  readonly ownAddress: string;
  /** The name in each query that reached the resolver. */
  readonly lookups: string[];
  readonly requests: ServedRequest[];

  /** Makes a name resolve, by default to a public-looking address of its own, and returns the address. */
  resolve(name: string, address?: string): string;
  /** Serves HTTP, by default with `hello from HOST`. Serving a host and port again replaces the handler. */
  serve(host: string, handler?: RequestHandler, options?: ServeOptions): Promise<void>;
  listen(host: string, port: number, onSocket: (socket: Socket) => void): Promise<Listener>;
  listenUdp(host: string, port: number, onMessage: DatagramHandler): Promise<Listener>;
  connect(address: string, port: number): Promise<Socket>;
  /** Resolves once a program in the lab accepts connections there. */
  waitForPort(address: string, port: number): Promise<void>;

  /** Runs a command to its end, as an ordinary user unless `root` is set. */
  run(argv: readonly string[], options?: SpawnOptions): Promise<RunResult>;
  /** Starts a command. The pid is the command's own, and that of its process group. */
  spawn(argv: readonly string[], options?: SpawnOptions): ChildProcess;
  terminal(options?: TerminalOptions): Promise<Terminal>;
  /** Ends every process in the lab and removes its folders. So does the death of this process. */
  close(): Promise<void>;
}

export async function createLab(): Promise<Lab> {
  // Not under /tmp, which a sandbox replaces with its own.
  const root = realpathSync(mkdtempSync('/var/tmp/sbx-lab-'));
  try {
    return await setUpLab(root);
  } catch (error) {
    rmSync(root, { recursive: true, force: true });
    throw error;
  }
}

async function setUpLab(root: string): Promise<Lab> {
  const [home, project, temporary] = [join(root, 'home'), join(root, 'project'), join(root, 'tmp')];
  for (const folder of [home, project, temporary]) mkdirSync(folder);
  writeSystemFiles(join(root, 'etc'), home);
  const authority = await createAuthority(join(root, 'tls'));
  const namespaces = await createNamespaces(root);

  const sockets = new Sockets(namespaces);
  const resolver = new Resolver();
  const web = new WebHosts(sockets, authority);
  await sockets.listenUdp(resolverAddress, 53, (query) => resolver.answer(query));

  const env = {
    HOME: home,
    PATH: [...new Set([dirname(process.execPath), ...systemFolders])].join(':'),
    LANG: 'C.UTF-8',
    TERM: 'xterm-256color',
    USER: labUser.name,
    TMPDIR: temporary,
    NODE_EXTRA_CA_CERTS: authority.caFile,
    SSL_CERT_FILE: authority.caFile,
  };
  const context = { namespaces, env, project };
  let terminals = 0;

  return {
    root,
    home,
    project,
    env,
    caFile: authority.caFile,
    ownAddress,
    lookups: resolver.lookups,
    requests: web.requests,
    resolve: (name, address) => resolver.resolve(name, address),
    serve: (host, handler, options) => web.serve(host, resolver.resolve(host), handler, options),
    listen: (host, port, onSocket) => sockets.listen(resolver.resolve(host), port, onSocket),
    listenUdp: (host, port, onMessage) => sockets.listenUdp(resolver.resolve(host), port, onMessage),
    connect: (address, port) => sockets.connect(address, port),
    waitForPort: (address, port) => sockets.waitForPort(address, port),
    run: (argv, options) => runCommand(context, argv, options),
    spawn: (argv, options) => spawnCommand(context, argv, options),
    terminal: (options) => openTerminal(context, join(root, `tmux-${++terminals}`), options),
    async close() {
      await namespaces.close();
      sockets.close();
    },
  };
}
