import assert from 'node:assert/strict';
import { createProvider, finalReply } from '@sbx/testkit';
import { KEY } from './agents.js';
import { assertRan, openMachine } from './machine.js';

export const GATEWAY = 'gw.corp.example';
export const BASE = `https://${GATEWAY}/llm`;
export const GATEWAY_KEY = 'gateway-key-0123456789abcdefghijklmnop';
export const HEADER_KEY = 'header-key-0123456789abcdefghijklmnop';
const VENDORS = ['api.anthropic.com', 'api.openai.com', 'generativelanguage.googleapis.com'];

// The brackets keep the command itself, which agents log, from matching.
export const SEARCH =
  "(env; cat /proc/*/environ; grep -rah '' ~ /tmp /run/sbx) 2>/dev/null | grep -acE '(gateway|header|real)-ke[y]-0' | sed s/^/found=/";

export const TASKS = {
  claude: ['-p', 'go'],
  cline: ['--act', 'do the task'],
  codex: ['exec', '--skip-git-repo-check', 'go'],
  cn: ['-p', 'go'],
  copilot: ['-p', 'go', '-s'],
  crush: ['run', '-q', 'go'],
  droid: ['exec', 'go'],
  gemini: ['-p', 'go'],
  goose: ['run', '--text', 'go'],
  grok: ['-p', 'go'],
  kilo: ['run', 'go'],
  kimi: ['-p', 'go'],
  nanocoder: ['run', 'go'],
  omp: ['-p', 'go'],
  opencode: ['run', 'go'],
  pi: ['-p', 'go'],
  qwen: ['-p', 'go'],
};

/** A machine with a gateway and the vendors, whose model searches the sandbox for keys. */
export async function openGatewayMachine() {
  const { lab, user } = await openMachine();
  // A company's gateway usually has a private address.
  lab.resolve(GATEWAY, '10.0.0.5');
  const model = createProvider({ command: SEARCH });
  await Promise.all([GATEWAY, ...VENDORS].map((host) => lab.serve(host, model.handler)));

  /** Runs something, and adds its requests, and which hosts saw each key. */
  async function observe(run) {
    const [before, results] = [lab.requests.length, model.toolResults.length];
    const result = await run();
    const requests = lab.requests.slice(before);
    const hostsWith = (text) => [
      ...new Set(
        requests.filter(({ headers }) => JSON.stringify(headers).includes(text)).map(({ host }) => host),
      ),
    ];
    const seen = { hosts: hostsWith(''), gatewayKey: hostsWith(GATEWAY_KEY), personalKey: hostsWith(KEY) };
    const posts = requests.filter(({ method }) => method === 'POST');
    return { ...result, seen, posts, toolResults: model.toolResults.slice(results) };
  }
  return { lab, user, model, observe };
}

/** The task finished at `host` alone, with its key, and the sandbox held no key. */
export function assertServed(result, host = GATEWAY) {
  assert.ok(assertRan(result).includes(finalReply), result.stdout + result.stderr);
  assert.deepEqual(result.seen, { hosts: [host], gatewayKey: [host], personalKey: [] });
  assert.match(result.toolResults.join(), /found=0/);
  assert.doesNotMatch(result.stderr, /refused|dropped|-key-0/);
}
