import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestContext } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Overrides } from '../../src/admit/gate.js';
import { assembleEgress } from '../../src/egress.js';
import type { Decision, EgressOptions, NetworkPolicy, RuleEntry } from '../../src/index.js';
import { listen, SERVER } from './servers.js';

type Rules = (string | RuleEntry)[];
export type Lists = { allow?: Rules; deny?: Rules; exclude?: Rules };
export type Setup = Lists & Omit<EgressOptions, 'policy'> & Overrides & { names?: Record<string, string[]> };
export type Proxy = Awaited<ReturnType<typeof startProxy>>;

export function policyOf({ allow = [], deny = [], exclude = [] }: Lists): NetworkPolicy {
  const entries = (rules: Rules) =>
    rules.map((rule) => (typeof rule === 'string' ? { rule, source: 'test' } : rule));
  return { allow: entries(allow), deny: entries(deny), exclude: entries(exclude) };
}

/** A proxy on loopback. Every name resolves to the mock servers' address, unless `names` says otherwise. */
export async function startProxy(t: TestContext, setup: Setup) {
  const decisions: Decision[] = [];
  const lookups: string[] = [];
  const lookup = async (host: string) => {
    lookups.push(host);
    return setup.names?.[host] ?? [SERVER];
  };
  const egress = assembleEgress(
    { onDecision: (decision) => decisions.push(decision), ...setup, policy: policyOf(setup) },
    { lookup, ownAddresses: () => [], ...setup },
  );
  t.after(() => egress.close());
  const port = await listen(
    t,
    createServer({ pauseOnConnect: true, allowHalfOpen: true }, egress.acceptProxy),
    '127.0.0.1',
  );
  const reasons = () => decisions.map(({ reason }) => reason);
  return { egress, port, url: `http://127.0.0.1:${port}`, decisions, reasons, lookups };
}

export function temporaryFolder(t: TestContext): string {
  const folder = mkdtempSync(join(tmpdir(), 'egress-'));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function until(condition: () => unknown): Promise<void> {
  for (let tries = 0; !(await condition()); tries++) {
    if (tries > 3000) throw new Error(`Never true: ${condition}`);
    await sleep(5);
  }
}
