import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { table } from '#core/text/table.js';
import { ENV, HOST, line, SBX, timeInTurn, type Stage } from './stage.js';

const ROUNDS = 40;

export async function measureStarts(stage: Stage): Promise<string> {
  const { srt, 'bwrap, socat, Squid': byHand } = stage.contenders;
  const run = (...flags: string[]): string => line([...SBX, 'run', '--quiet', ...flags, '--', 'true']);
  const lines = {
    'node -e 0': line([process.execPath, '-e', '0']),
    'sbx run -- true': run(),
    'with one host, captured': run('--allow', HOST),
    'with one host, --no-capture': run('--allow', HOST, '--no-capture'),
    'with a key for that host': `TOKEN=a-key-for-the-bench ${run('--secret', `TOKEN@${HOST}`)}`,
    'with --review': run('--review'),
    'sbx preset list': line([...SBX, 'preset', 'list']),
    'sbx --help': line([...SBX, '--help']),
    'srt true': line([...srt, 'true']),
    'bwrap, socat, Squid': line([...byHand, 'true']),
  };
  const times = await timeInTurn(stage, lines, ROUNDS);
  const ratio = (ms: number, to: string): string => (ms / (times[to] ?? 0)).toFixed(2);
  const rows = Object.entries(times).map(([name, ms]) => [
    name,
    ms.toFixed(0),
    ratio(ms, 'node -e 0'),
    ratio(ms, 'srt true'),
  ]);
  const memory = [
    [
      'node',
      await idleMegabytes(stage, [process.execPath, '-e', 'console.log(); setTimeout(() => {}, 4000)']),
    ],
  ];
  for (const name of ['sbx', 'srt'] as const) {
    memory.push([name, await idleMegabytes(stage, [...stage.contenders[name], 'sh', '-c', 'echo; sleep 4'])]);
  }
  return `${table([['START', 'ms', 'of node', 'of srt'], ...rows])}\n\n${table([['IDLE LAUNCHER', 'MB resident'], ...memory])}`;
}

async function idleMegabytes({ lab }: Stage, command: string[]): Promise<string> {
  const child = lab.spawn(command, { env: ENV });
  await new Promise((resolve) => child.stdout?.once('data', resolve));
  await sleep(2000);
  const kilobytes = /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1];
  await new Promise((resolve) => child.once('exit', resolve));
  return (Number(kilobytes) / 1024).toFixed(0);
}
