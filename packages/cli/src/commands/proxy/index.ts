import { watchFile, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { resolve } from 'node:path';
import { createEgress, type NetworkPolicy } from '@sbx/egress';
import type { Command } from 'commander';
import { addSettings, examples, refusalReport, say, settingsOf } from '#core/internal/command.js';
import { decidePolicy, Refusals } from '#core/internal/launch.js';
import { ruleListLayers } from '#core/internal/settings.js';
import { counted, messageOf, SbxError } from '#core/internal/text.js';
import { asAction, type Invocation } from '../invocation.js';
import { listen, readAddress } from './listen.js';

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
