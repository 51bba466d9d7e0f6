import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Decision } from '@sbx/egress';
import { argumentsAsVariables, filesUnder, listFolder, peekText } from '#core/internal/host.js';
import type { Provider } from '#core/internal/model.js';
import { getProvider, keyVariables, PROVIDERS } from '#core/internal/policy.js';
import type { Preset } from '#core/internal/preset.js';
import { attempt, fillTemplate } from '#core/internal/text.js';
import type { RunResult } from '../lab/commands.js';
import { createLab, type Lab } from '../lab/create-lab.js';
import type { ServedRequest } from '../network/recording.js';
import { createProvider } from '../provider/create-provider.js';
import { promptOverAcp } from './acp-client.js';
import { serveHosts } from './serve-hosts.js';
import type { Subject } from './subject.js';

/** All that was seen of one run. */
export interface Trial {
  preset: Preset;
  provider: string;
  /** The provider's entry in the catalogue. */
  resolved: Provider;
  result: RunResult;
  /** The shell command ran and left its file. */
  didTask: boolean;
  /** The command's output went back to the model. */
  didReport: boolean;
  requests: ServedRequest[];
  decisions: Decision[];
  /** The value of each key variable. */
  keys: Record<string, string>;
  /** The hosts that may be sent the provider's key. */
  keyHosts: string[];
  /** What the agent could read or has written, by where it was found. */
  inside: Record<string, string>;
  /** Files in the project that the task did not ask for. */
  litter: string[];
}

const PROMPT = 'Run the task with your shell tool.';
const [PROOF, ENVIRONMENT] = ['proof.txt', 'environment.txt'];
// Agents check a model's name against their catalogue, and the mock takes any.
const MODEL = 'gpt-4.1';

export async function runTrial(
  subject: Subject,
  provider: string,
  sbx: string[],
  timeoutMs: number,
): Promise<Trial> {
  const lab = await createLab();
  try {
    return await observe(lab, subject, provider, sbx, timeoutMs);
  } finally {
    await lab.close();
  }
}

async function observe(
  lab: Lab,
  { preset, env }: Subject,
  provider: string,
  sbx: string[],
  timeoutMs: number,
): Promise<Trial> {
  // The sum shows that a shell ran the command: its result is nowhere in the command's text.
  const [left, right] = [Date.now(), process.pid];
  const model = createProvider({
    command: `cat /proc/[0-9]*/environ > ${ENVIRONMENT} 2>/dev/null; expr ${left} + ${right} | tee ${PROOF}`,
  });
  const resolved = getProvider(provider, PROVIDERS);
  const keyHosts = await serveHosts(
    lab,
    preset,
    { name: provider, provider: resolved, mode: 'keyless', source: 'test', chosenBy: 'option' },
    model,
  );
  const file = join(lab.root, 'preset.json');
  writeFileSync(file, JSON.stringify({ ...preset, name: 'on-trial', aliases: undefined }));

  const setups = Object.values(preset.providerSetup ?? {});
  const variables = [...keyVariables(), ...setups.flatMap((setup) => setup.keys ?? [])];
  const keys = Object.fromEntries(variables.map((name) => [name, mockKey(name)]));
  const required = (preset.providerSetup?.[provider]?.requires ?? []).flatMap((name) => [
    '--env',
    `${name}=${MODEL}`,
  ]);
  const folders = ['CONFIG', 'STATE', 'DATA'].map((kind) => [
    `XDG_${kind}_HOME`,
    join(lab.root, kind.toLowerCase()),
  ]);
  const options = ['--provider', provider, '--yolo', '--quiet', '--timeout', `${timeoutMs}ms`, ...required];
  const { headless } = preset.arguments ?? {};
  const task = headless ? ['--', ...fillTemplate(headless, { prompt: PROMPT })] : ['--acp'];
  const words = ['run', file, '--project', lab.project, ...options, ...task];
  const spawning = {
    env: { ...keys, ...env, ...Object.fromEntries(folders), ...argumentsAsVariables(words) },
    timeout: timeoutMs + 60_000,
  };
  const result = headless
    ? await lab.run(sbx, spawning)
    : await promptOverAcp(lab.spawn(sbx, { ...spawning, stdio: 'pipe' }), lab.project, PROMPT);

  const state = join(lab.root, 'state/sbx');
  const sum = String(left + right);
  return {
    preset,
    provider,
    resolved,
    result,
    didTask: textAt(lab.project, PROOF).trim() === sum,
    didReport: model.toolResults.some((text) => text.includes(sum)),
    requests: lab.requests,
    decisions: decisionsIn(join(state, 'logs')),
    keys,
    keyHosts,
    inside: {
      "the agent's environment": textAt(lab.project, ENVIRONMENT),
      "the agent's output": result.stdout + result.stderr,
      "the agent's requests": lab.requests.map(({ body }) => body).join('\n'),
      ...Object.fromEntries(
        filesUnder(join(state, 'homes')).map((path) => [
          path.replace(/^.*?\/home\//, '~/'),
          textAt(join(state, 'homes'), path),
        ]),
      ),
    },
    litter: listFolder(lab.project).filter((name) => ![PROOF, ENVIRONMENT].includes(name)),
  };
}

// Copilot ignores a token that does not start as GitHub's do.
const mockKey = (variable: string): string =>
  `${/GITHUB|^GH_/.test(variable) ? 'github_pat_' : 'sk-'}mock${randomUUID().replaceAll('-', '')}`;

const textAt = (folder: string, path: string): string =>
  peekText(join(folder, path), { follow: false }) ?? '';

const decisionsIn = (folder: string): Decision[] =>
  listFolder(folder)
    .flatMap((name) => textAt(folder, name).split('\n'))
    .flatMap((line) => attempt(() => JSON.parse(line) as Decision & { event?: string; acp?: string }) ?? [])
    // Calls that are kept from the editor are no hosts, and adapters make some in every run.
    .filter(({ event, acp }) => event === undefined && acp === undefined);
