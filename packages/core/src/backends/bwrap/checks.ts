import { execa } from 'execa';
import { findBubblewrap, installAdvice } from '../../host/bubblewrap.js';
import { findSystemProgram } from '../../host/programs.js';
import type { Check } from '../../model/backend.js';
import type { Host } from '../../model/host.js';
import { isAtLeast } from '../../software/agent/node.js';
import { messageOf } from '../../text/errors.js';
import { openOuterNetwork } from './outer-network.js';

export async function checkBubblewrap(host: Host, writable: string[]): Promise<[Check, ...Check[]]> {
  const program = await checkProgram(host, writable);
  return program.status === 'fail'
    ? [program]
    : [program, await checkCapture(findBubblewrap(host, writable).path)];
}

async function checkProgram(host: Host, writable: string[]): Promise<Check> {
  const name = 'bubblewrap';
  try {
    const { path } = findBubblewrap(host, writable);
    const { stdout } = await execa(path, ['--version'], { env: {}, extendEnv: false, reject: false });
    const version = /\d[\d.]*/.exec(stdout)?.[0] ?? '0';
    if (isAtLeast(version, '0.12')) return { name, status: 'ok', detail: `${path}, ${version}` };
    const risk =
      'is old. sbx works with it, but before 0.12 two runs at once in one project can race it into making an empty file outside (CVE-2026-87766)';
    return {
      name,
      status: 'warn',
      detail: `${path}, ${version}, ${risk}. Upgrade when your system offers 0.12 or that fix.`,
    };
  } catch (error) {
    return { name, status: 'fail', detail: messageOf(error) };
  }
}

async function checkCapture(bubblewrap: string): Promise<Check> {
  const outer = openOuterNetwork();
  const made = await outer.ready(bubblewrap);
  outer.close();
  if (!('refusal' in made)) {
    return { name: 'capture', status: 'ok', detail: 'programs that ignore the proxy meet the same rules' };
  }
  const missing = Object.entries({ ip: 'iproute2', nsenter: 'util-linux' }).find(
    ([program]) => !findSystemProgram(program),
  );
  const fix = missing ? `\n${installAdvice(missing[1])}` : '';
  const lost =
    "The sandbox is just as closed, but programs that ignore the proxy (Node 20's fetch, ssh, database clients) and udp:// rules do not work.";
  return { name: 'capture', status: 'warn', detail: `is off: ${made.refusal}.\n${lost}${fix}` };
}
