import { execa } from 'execa';
import { isAtLeast } from '#core/agent/node.js';
import { openOuterNetwork } from '#core/bwrap/outer-network.js';
import { findBubblewrap, installAdvice } from '#core/bwrap/program.js';
import { firstWorkingEngine } from '#core/container/programs.js';
import { messageOf } from '#core/errors.js';
import type { Host } from '#core/host/host.js';
import { writableHere } from '#core/project/root.js';

export interface Check {
  name: string;
  status: 'ok' | 'warn' | 'fail';
  /** What was found and, unless it is ok, the fix. */
  detail: string;
}

export async function checkBubblewrap(host: Host): Promise<Check> {
  const name = 'bubblewrap';
  try {
    const { path } = findBubblewrap(host, writableHere(host));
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
    const isMissing = /not installed|needs Linux/.test(messageOf(error));
    const engine = isMissing && (await firstWorkingEngine(host, writableHere(host)).catch(() => undefined));
    if (!engine) return { name, status: 'fail', detail: messageOf(error) };
    const instead = `Sandboxes run in ${engine} instead, which answers. These checks do not look inside a container.`;
    return { name: 'engine', status: 'warn', detail: `${messageOf(error)}\n${instead}` };
  }
}

export async function checkCapture(): Promise<Check> {
  const outer = openOuterNetwork();
  const made = await outer.ready;
  outer.close();
  if (!('refusal' in made)) {
    return { name: 'capture', status: 'ok', detail: 'programs that ignore the proxy meet the same rules' };
  }
  const fix = made.refusal.includes('iproute2') ? `\n${installAdvice('iproute2')}` : '';
  const lost =
    "The sandbox is just as closed, but programs that ignore the proxy (Node 20's fetch, ssh, database clients) and udp:// rules do not work.";
  return { name: 'capture', status: 'warn', detail: `is off: ${made.refusal}.\n${lost}${fix}` };
}
