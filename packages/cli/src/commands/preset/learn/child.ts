import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { say } from '#core/internal/command.js';
import { argumentsAsVariables } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { messageOf } from '#core/internal/text.js';
import type { Lab } from '#testkit/lab/create-lab.js';
import { ownCommand } from '../../own-command.js';

/** The lab has no route to a proxy of the user's. */
const PROXY_VARIABLE = /^(https?|all)_proxy$/i;

/** Runs `preset learn` again with more options: in the lab if `isMocked`, and with this descriptor for its output. */
export async function learnInChild(
  options: string[],
  { isMocked, output }: { isMocked: boolean; output: number },
  host: Host,
): Promise<number> {
  const [node, sbx] = ownCommand();
  const words = process.argv.slice(process.argv.indexOf('learn', 2) + 1);
  const mock = isMocked ? await tryMockInternet() : undefined;
  const rules = (mock?.rules ?? []).flatMap((rule) => ['--allow', rule]);
  const env = {
    SBX_COMMAND: host.sbx.includes(' ') ? undefined : host.sbx,
    ...process.env,
    ...argumentsAsVariables(['preset', 'learn', ...options, ...rules, ...words]),
    SBX_LEARN_CHILD: '1',
  };
  const stdio = [0, output, 2];
  if (!mock) return statusOf(spawn(node, [sbx], { stdio, env }));
  const { lab } = mock;
  const proxies = Object.keys(env).filter((name) => PROXY_VARIABLE.test(name));
  const labEnv = {
    ...env,
    ...Object.fromEntries(proxies.map((name) => [name, undefined])),
    NODE_EXTRA_CA_CERTS: lab.caFile,
    SSL_CERT_FILE: lab.caFile,
  };
  try {
    return await statusOf(lab.spawn([node, sbx], { stdio, env: labEnv, cwd: host.cwd, keepsTerminal: true }));
  } finally {
    await lab.close();
  }
}

async function tryMockInternet(): Promise<{ lab: Lab; rules: string[] } | undefined> {
  const { openMockInternet } = await import('#testkit/conformance/mock-internet.js');
  try {
    const mock = await openMockInternet();
    say('a mock answers for every model provider. Nothing leaves this machine.');
    return mock;
  } catch (error) {
    say(`there is no mock provider, so the draft may miss hosts that come later. ${messageOf(error)}`);
    return undefined;
  }
}

async function statusOf(child: ChildProcess): Promise<number> {
  // From the keyboard these reach the child by themselves.
  for (const name of ['SIGINT', 'SIGQUIT'] as const) {
    process.on(name, () => {
      if (!process.stdin.isTTY) child.kill(name);
    });
  }
  for (const name of ['SIGTERM', 'SIGHUP'] as const) process.on(name, () => child.kill(name));
  const [status, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  return status ?? 128 + constants.signals[signal];
}
