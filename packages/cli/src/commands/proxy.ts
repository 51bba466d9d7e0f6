import { chmodSync, rmSync, watchFile, writeFileSync } from 'node:fs';
import { connect, createServer, type ListenOptions, type Server } from 'node:net';
import { resolve } from 'node:path';
import { createEgress, type NetworkPolicy } from '@sbx/egress';
import type { Command } from 'commander';
import { addSettings, examples, refusalReport, say, settingsOf } from '#core/internal/command.js';
import { lstat } from '#core/internal/host.js';
import { decidePolicy, Refusals } from '#core/internal/launch.js';
import { readPort, ruleListLayers } from '#core/internal/settings.js';
import { counted, errnoOf, messageOf, quoted, SbxError } from '#core/internal/text.js';
import { asAction, type Invocation } from './invocation.js';

interface Options {
  listen: string;
  log?: string;
  caFile?: string;
}

export function defineProxy(command: Command): void {
  addSettings(command, ['allow', 'deny', 'allowFrom', 'allowPrivate', 'with'])
    .requiredOption('--listen <address>', 'a socket path, or host:port')
    .option('--log <file>', 'write each decision there, as JSON lines')
    .option('--ca-file <file>', 'write the certificate that clients must trust for path rules')
    .addHelpText(
      'after',
      examples([
        ['sbx proxy --listen 127.0.0.1:3128 --allow-from hosts.txt', 'rereads the file when it changes'],
      ]),
    )
    .action(asAction(proxy));
}

/** The filter by itself, until a signal ends it. Only its options give rules: no config file is read. */
async function proxy({ options, command, host }: Invocation<Options>): Promise<void> {
  const settings = settingsOf(command, host);
  const readPolicy = async (): Promise<NetworkPolicy> => {
    const layers = [...ruleListLayers([{ settings }], say), { settings }];
    return (
      await decidePolicy({ args: [], isRulesOnly: true }, { project: host.cwd, layers, warnings: [] }, host)
    ).policy.network;
  };
  const address = readAddress(options.listen);
  const refusals = new Refusals();
  const egress = createEgress({
    policy: await readPolicy(),
    environment: host.environment,
    log: options.log
      ? { file: resolve(options.log), onError: (error) => say(`the log stopped (${error.message}).`) }
      : undefined,
    onDecision: (decision) =>
      refusalReport([refusals.add(decision) ?? []].flat(), false, host.sbx).forEach(say),
  });
  const authority = await egress.authority();
  if (authority && !options.caFile) {
    throw new SbxError(
      'bad-input',
      'path rules need clients to trust a certificate. Add --ca-file FILE, and give them that file.',
    );
  }
  if (authority && options.caFile) writeFileSync(options.caFile, authority);

  const reload = async (): Promise<void> => {
    try {
      const policy = await readPolicy();
      egress.update(policy);
      say(`reloaded: ${counted(policy.allow.length, 'allow rule')}.`);
    } catch (error) {
      say(`${messageOf(error)}\nThe old rules stay in force.`);
    }
  };
  for (const file of settings.allowFrom ?? []) watchFile(file, { interval: 250 }, () => void reload());
  process.on('SIGHUP', () => void reload());
  const stopped = new Promise((done) => process.on('SIGINT', done).on('SIGTERM', done));

  const server = createServer({ allowHalfOpen: true, pauseOnConnect: true, noDelay: true }, (socket) =>
    egress.acceptProxy(socket),
  );
  await listen(server, address);
  await stopped;
  server.close();
  await egress.close();
}

function readAddress(text: string): ListenOptions {
  const [, host = '127.0.0.1', port] = /^(?:\[?([^/]*?)\]?:)?(\d+)$/.exec(text) ?? [];
  if (port !== undefined) return { host: host || '127.0.0.1', port: port === '0' ? 0 : readPort(port) };
  if (text.includes(':') && !text.includes('/')) {
    throw new SbxError(
      'bad-input',
      `--listen: ${quoted(text)} has no port number. Write host:port, or a socket's path.`,
    );
  }
  const path = resolve(text);
  if (Buffer.byteLength(path) > 103) {
    throw new SbxError(
      'bad-input',
      `--listen: ${quoted(path)} is too long for a socket. Use a shorter path.`,
    );
  }
  return { path };
}

async function listen(server: Server, address: ListenOptions): Promise<void> {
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
  const isStale = await new Promise((done) => {
    const probe = connect(path, () => done(!probe.destroy())).on('error', (error) =>
      done(errnoOf(error) === 'ECONNREFUSED'),
    );
  });
  if (!isStale) {
    throw new SbxError(
      'bad-input',
      `--listen: a program is already listening on ${quoted(path)}. Stop it, or use another path.`,
    );
  }
  rmSync(path);
}
