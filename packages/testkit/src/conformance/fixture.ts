import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Decision } from '@sbx/egress';
import { argumentsAsVariables, filesUnder, listFolder, peekText } from '#core/internal/host.js';
import type { Provider } from '#core/internal/model.js';
import { catalogueOf, getProvider, keyVariables, takesModel } from '#core/internal/policy.js';
import type { Preset } from '#core/internal/preset.js';
import { attempt } from '#core/internal/text.js';
import type { Lab } from '../lab/create-lab.js';
import type { ServedRequest } from '../network/recording.js';
import { createProvider, type Provider as Model } from '../provider/create-provider.js';
import { serveHosts } from './serve-hosts.js';
import type { Subject } from './subject.js';

/** A lab that is set up for one preset and provider. */
export interface Fixture {
  lab: Lab;
  preset: Preset;
  provider: string;
  /** The provider's entry in the catalogue. */
  resolved: Provider;
  /** The value of each key variable. */
  keys: Record<string, string>;
  /** The hosts that may be sent the provider's key. */
  keyHosts: string[];
  sbx: string[];
  timeoutMs: number;
  /** Prepares a first start, in an empty project with an empty home. One runs at a time. */
  prepare(words: string[]): Start;
}

export interface Start {
  project: string;
  /** Holds sbx's arguments too. */
  env: Record<string, string | undefined>;
  model: Model;
  requests(): ServedRequest[];
  /** The shell command ran and left its file. */
  didTask(): boolean;
  /** The command's output went back to the model. */
  didReport(): boolean;
  decisions(): Decision[];
  /** What the agent could read or has written, by where it was found. */
  inside(): Record<string, string>;
  /** Files in the project that the task did not ask for. */
  strayFiles(): string[];
}

const [PROOF, ENVIRONMENT] = ['proof.txt', 'environment.txt'];
// Agents check a model's name against their catalogue, and the mock takes any.
const MODEL = 'gpt-4.1';

export async function createFixture(
  lab: Lab,
  { preset, env }: Subject,
  { provider, sbx, timeoutMs }: Pick<Fixture, 'provider' | 'sbx' | 'timeoutMs'>,
): Promise<Fixture> {
  // The sum shows that a shell ran the command: its result is nowhere in the command's text.
  const [left, right] = [Date.now(), process.pid];
  const sum = String(left + right);
  // It lingers, because in a busy agent node-pty drops what a command printed just before it ended.
  const command = `cat /proc/[0-9]*/environ > ${ENVIRONMENT} 2>/dev/null; expr ${left} + ${right} | tee ${PROOF}; sleep 0.5`;
  let model: Model;
  const resolved = getProvider(provider, catalogueOf(preset));
  const keyHosts = await serveHosts(
    lab,
    preset,
    { name: provider, provider: resolved, mode: 'keyless', source: 'test', chosenBy: 'option' },
    (request, response) => model.handler(request, response),
  );
  const file = join(lab.root, 'preset.json');
  writeFileSync(file, JSON.stringify({ ...preset, name: 'on-trial', aliases: undefined }));

  const setups = Object.values(preset.providerSetup ?? {});
  const variables = [
    ...keyVariables(),
    ...resolved.keys,
    ...(resolved.generalKeys ?? []),
    ...setups.flatMap((setup) => setup.keys ?? []),
  ];
  const keys = Object.fromEntries(variables.map((name) => [name, mockKey(name)]));
  const setup = preset.providerSetup?.[provider];
  const required = [
    ...(setup?.requires ?? []).flatMap((name) => ['--env', `${name}=${MODEL}`]),
    ...(takesModel(setup) && !setup?.defaultModel && !resolved.localPort ? ['--model', MODEL] : []),
  ];

  function prepare(words: string[]): Start {
    const folder = mkdtempSync(join(lab.root, 'start-'));
    const [project, state] = [join(folder, 'project'), join(folder, 'state')];
    const [homes, earlier] = [join(state, 'sbx/homes'), lab.requests.length];
    const own = createProvider({ command, ...preset.test });
    // In a terminal, sbx would otherwise ask about a new host and record no refusal.
    const run = [
      'run',
      file,
      '--project',
      project,
      '--provider',
      provider,
      '--quiet',
      '--no-ask',
      ...required,
      ...words,
    ];
    model = own;
    mkdirSync(project);
    return {
      project,
      env: {
        ...keys,
        ...env,
        XDG_CONFIG_HOME: join(lab.root, 'config'),
        XDG_DATA_HOME: join(lab.root, 'data'),
        XDG_STATE_HOME: state,
        ...argumentsAsVariables(run),
      },
      model: own,
      requests: () => lab.requests.slice(earlier),
      didTask: () => textAt(project, PROOF).trim() === sum,
      didReport: () => own.toolResults.some((text) => text.includes(sum)),
      decisions: () => decisionsIn(join(state, 'sbx/logs')),
      inside: () => ({
        "the agent's environment": textAt(project, ENVIRONMENT),
        ...Object.fromEntries(
          filesUnder(homes).map((path) => [path.replace(/^.*?\/home\//, '~/'), textAt(homes, path)]),
        ),
      }),
      strayFiles: () => listFolder(project).filter((name) => ![PROOF, ENVIRONMENT].includes(name)),
    };
  }

  return { lab, preset, provider, resolved, keys, keyHosts, sbx, timeoutMs, prepare };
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
