import { execa } from 'execa';
import { isAtLeast } from '#core/agent/node.js';
import { openOuterNetwork } from '#core/bwrap/outer-network.js';
import { findBubblewrap, installAdvice } from '#core/bwrap/program.js';
import { ENGINE_NAMES, findClient, reachEngine, type EngineName } from '#core/container/engine.js';
import { firstWorkingEngine } from '#core/container/programs.js';
import { messageOf } from '#core/errors.js';
import type { Host } from '#core/host/host.js';
import { hasBubblewrap } from '#core/plan/programs.js';
import { writableHere } from '#core/project/root.js';

export interface Check {
  name: string;
  status: 'ok' | 'warn' | 'fail';
  /** What was found and, unless it is ok, the fix. */
  detail: string;
}

/** Checks the back end that a run would use, and says which engine that is, if any. */
export async function checkBackend(
  chosen: string | undefined,
  host: Host,
): Promise<{ check: Check; engine?: EngineName }> {
  const named = ENGINE_NAMES.find((name) => name === chosen);
  if (named) return { check: await checkEngine(named, host), engine: named };
  const writable = writableHere(host);
  const mayFallBack = !chosen && !hasBubblewrap(host, writable);
  const engine = mayFallBack && (await firstWorkingEngine(host, writable).catch(() => undefined));
  if (!engine) return { check: await checkBubblewrap(host) };
  const detail = `is not available, so sandboxes run in ${engine}.`;
  return { check: { name: 'bubblewrap', status: 'warn', detail }, engine };
}

async function checkEngine(name: EngineName, host: Host): Promise<Check> {
  try {
    const { path } = await reachEngine(findClient(name, host, writableHere(host)));
    return { name, status: 'ok', detail: `${path} answers. An agent's image is built at its first run.` };
  } catch (error) {
    return { name, status: 'fail', detail: messageOf(error) };
  }
}

async function checkBubblewrap(host: Host): Promise<Check> {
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
    return { name, status: 'fail', detail: messageOf(error) };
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
