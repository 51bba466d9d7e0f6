import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Lab } from '@sbx/testkit';
import { shellWord } from '#core/text/printable.js';
import { needs, toolBin } from '../../test/support/tools.js';

export const HOST = 'bench.test';
export const SBX = [process.execPath, resolve(import.meta.dirname, '../../packages/cli/bin/sbx.cjs')];
/** Without the lab's certificates, which every Node would otherwise load as it starts. */
export const ENV = { NODE_EXTRA_CA_CERTS: undefined, SSL_CERT_FILE: undefined, TMPDIR: undefined };

export interface Stage {
  lab: Lab;
  /** Each way to run a command, as the words that go before it. */
  contenders: Record<'no sandbox' | 'sbx' | 'srt' | 'bwrap, socat, Squid', string[]>;
  /** Runs a shell script that must succeed, and returns its output. */
  shell: (script: string) => Promise<string>;
}

export const line = (words: string[]): string => words.map(shellWord).join(' ');

export function median(values: number[]): number {
  const sorted = [...values].sort((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
}

export const shellIn =
  (lab: Lab): Stage['shell'] =>
  async (script) => {
    const { status, stdout, stderr } = await lab.run(['bash', '-ec', script], { env: ENV, timeout: 600_000 });
    if (status !== 0) throw new Error(`${script.slice(0, 300)}\n${stderr}`);
    return stdout;
  };

export async function setUp(lab: Lab): Promise<Stage> {
  const { skip } = needs('srt', 'squid', 'socat', 'rg');
  if (skip) throw new Error(`${skip}. Run scripts/install-test-tools, and install squid, socat and ripgrep.`);
  const shell = shellIn(lab);
  await shell('git init -q; echo A=1 > .env; echo {} > package.json; git config --global user.name Bench');
  const contenders = {
    'no sandbox': ['env'],
    sbx: [...SBX, 'run', '--quiet', '--allow', `${HOST}:8000`, '--allow', `${HOST}:8001`, '--'],
    srt: setUpSrt(lab),
    'bwrap, socat, Squid': await startSquid(lab),
  };
  return { lab, contenders, shell };
}

/** Writes srt's settings, and returns the words that go before a command. */
export function setUpSrt({ root }: Pick<Lab, 'root'>): string[] {
  const settings = {
    network: { allowedDomains: [HOST], deniedDomains: [] },
    filesystem: { denyRead: [], allowWrite: ['.'], denyWrite: [] },
  };
  writeFileSync(join(root, 'srt.json'), JSON.stringify(settings));
  return [join(toolBin('srt'), 'srt'), '--settings', join(root, 'srt.json'), '--'];
}

/** The usual hand-made sandbox. Squid is a daemon, so its own start is not counted. */
async function startSquid(lab: Lab): Promise<string[]> {
  const folder = join(lab.root, 'squid');
  mkdirSync(folder);
  const config = [
    'http_port 127.0.0.1:3128',
    `acl listed dstdomain -n ${HOST}`,
    'http_access allow listed',
    'cache deny all',
    'pid_filename none',
    'pinger_enable off',
    `access_log stdio:${folder}/access.log`,
    `cache_log ${folder}/cache.log`,
  ];
  writeFileSync(join(folder, 'squid.conf'), config.join('\n'));
  lab.spawn(['squid', '-N', '-f', join(folder, 'squid.conf')], { stdio: 'ignore' });
  lab.spawn(['socat', `UNIX-LISTEN:${folder}/socket,fork,backlog=512`, 'TCP:127.0.0.1:3128,nodelay'], {
    stdio: 'ignore',
  });
  await lab.waitForPort('127.0.0.1', 3128);
  const bridge = `socat TCP-LISTEN:3128,fork,backlog=512,nodelay UNIX:${folder}/socket & until grep -q :0C38 /proc/net/tcp; do :; done; exec "$@"`;
  const isolation = [
    '--unshare-all',
    '--die-with-parent',
    '--ro-bind',
    '/',
    '/',
    '--dev',
    '/dev',
    '--proc',
    '/proc',
  ];
  return ['bwrap', ...isolation, '--setenv', 'http_proxy', 'http://127.0.0.1:3128', 'sh', '-c', bridge, 'sh'];
}

/** The median milliseconds of each shell line, over rounds that take them in turn. */
export async function timeInTurn(
  { shell }: Pick<Stage, 'shell'>,
  lines: Record<string, string>,
  rounds: number,
): Promise<Record<string, number>> {
  const steps = Object.values(lines).map(
    (each) => `from=$EPOCHREALTIME; ${each} >/dev/null; echo $from $EPOCHREALTIME; cd "$here"`,
  );
  const output = await shell(`here=$PWD; for round in $(seq 0 ${rounds}); do\n${steps.join('\n')}\ndone`);
  // The first round only warms the caches.
  const times = output
    .trim()
    .split('\n')
    .slice(steps.length)
    .map((pair) => pair.split(' ').map(Number))
    .map(([from = 0, to = 0]) => (to - from) * 1000);
  return Object.fromEntries(
    Object.keys(lines).map((name, index) => [
      name,
      median(times.filter((_, at) => at % steps.length === index)),
    ]),
  );
}
