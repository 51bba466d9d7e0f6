import type { LeftBehind } from '../../model/agent-setup.js';
import type { Host } from '../../model/host.js';
import { isWithin } from '../../model/paths.js';
import type { Plan } from '../../model/plan.js';
import type { Proposal } from '../../model/proposal.js';
import type { RunRequest } from '../../policy/request.js';
import type { Preset } from '../../preset/schema.js';
import { readConfiguration, type Configuration } from '../../settings/layers.js';
import { flagOf, type Layer, type Settings } from '../../settings/settings.js';
import { SbxError } from '../../text/errors.js';
import { listLeftBehind } from '../left-behind.js';
import { previewPlan } from '../plan-run.js';
import { decidePolicy } from '../request.js';
import { proposeAbilities, proposeTools } from './project-proposals.js';
import { proposePublicVariables } from './public-variables.js';

export interface Findings {
  project: string;
  proposals: Proposal[];
  /** What no proposal brings in. */
  leftBehind: LeftBehind[];
  warnings: string[];
}

/** Looks at the project and at the user's set-up of these agents. It changes nothing. */
export async function findProposals(presets: Preset[], flags: Settings, host: Host): Promise<Findings> {
  const only = presets.length === 1 ? presets[0] : undefined;
  const configuration = await readOwnConfiguration(flags, host, only);
  const { project, layers } = configuration;
  const base = { ...configuration, layers: layers.map(dropAgentSettings) };
  const plan = await planShell(base, host);
  const warnings = [...plan.warnings];
  const skip = (what: string) => (error: unknown) => {
    if (!(error instanceof SbxError)) throw error;
    warnings.push(`${what}: ${error.message}`);
    return [];
  };

  const setup: LeftBehind[] = [];
  for (const preset of presets) {
    setup.push(...(await listSetup(preset, flags, host).catch(skip(`left out ${preset.title}`))));
  }
  const variables = proposePublicVariables(plan);
  const candidates = dropRepeats([
    ...(await proposeTools(plan, host).catch(skip('left out caches and registries'))),
    ...setup.flatMap(proposeServer),
    ...variables.proposals,
    ...proposeAbilities(plan, layers),
  ]);

  // A saved setting that this machine cannot serve would stop every run.
  const keepUsable = async (some: Proposal[]): Promise<Proposal[]> => {
    await planShell({ ...base, layers: [...base.layers, { settings: toSettings(some) }] }, host);
    return some;
  };
  const keepEachUsable = async (): Promise<Proposal[]> => {
    const usable: Proposal[] = [];
    for (const each of candidates) {
      usable.push(...(await keepUsable([each]).catch(skip(`left out ${flagOf(each.option)}`))));
    }
    return usable;
  };
  const proposals = candidates.length > 0 ? await keepUsable(candidates).catch(keepEachUsable) : [];
  const leftBehind = [...setup.filter((each) => proposeServer(each).length === 0), ...variables.leftBehind];
  return { project, proposals, leftBehind, warnings };
}

export function toSettings(proposals: Proposal[]): Settings {
  const settings: Record<string, unknown> = {};
  for (const { option, value } of proposals) {
    const isList = option !== 'git' && option !== 'nested';
    settings[option] = isList ? [...((settings[option] as unknown[]) ?? []), value] : value;
  }
  return settings;
}

/** Without the values that a trusted project gives to variables, since a server's address can refer to one. */
async function readOwnConfiguration(flags: Settings, host: Host, preset?: Preset): Promise<Configuration> {
  const configuration = await readConfiguration(flags, host, preset);
  const dropValues = (layer: Layer): Layer => {
    if (!layer.file || !isWithin(layer.file, configuration.project)) return layer;
    const env = layer.settings.env?.filter((entry) => !entry.includes('='));
    return { ...layer, settings: { ...layer.settings, env } };
  };
  return { ...configuration, layers: configuration.layers.map(dropValues) };
}

/** The project is looked at with no agent, which these settings would need. */
const dropAgentSettings = (layer: Layer): Layer => ({
  ...layer,
  settings: {
    ...layer.settings,
    yolo: undefined,
    model: undefined,
    provider: undefined,
    conversations: undefined,
    home: undefined,
    maxTokens: undefined,
    maxRequests: undefined,
  },
});

const requestShell = (configuration: Configuration, host: Host, preset?: Preset): Promise<RunRequest> =>
  decidePolicy({ preset, command: [], args: [], keyOptional: true }, configuration, host);

const planShell = async (configuration: Configuration, host: Host): Promise<Plan> =>
  previewPlan(await requestShell(configuration, host));

const listSetup = async (preset: Preset, flags: Settings, host: Host): Promise<LeftBehind[]> =>
  listLeftBehind(await requestShell(await readOwnConfiguration(flags, host, preset), host, preset));

/** Servers come from the user's own settings. Paths, tokens and conversations are only ever named. */
function proposeServer({ kind, what, grant }: LeftBehind): Proposal[] {
  if (kind !== 'mcp-host' || (grant?.option !== 'allow' && grant?.option !== 'hostPort')) return [];
  const effect = `reaches ${what}, which receives what the agent sends and acts as you`;
  return [{ option: grant.option, value: grant.value, effect }];
}

const dropRepeats = (proposals: Proposal[]): Proposal[] => [
  ...new Map(proposals.map((each) => [`${each.option} ${each.value}`, each])).values(),
];
