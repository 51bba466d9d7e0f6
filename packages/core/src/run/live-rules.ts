import { compilePolicy, parseTarget, type Egress, type NetworkPolicy, type RuleEntry } from '@sbx/egress';
import { writeConfined } from '../host/confined.js';
import type { Mount, Plan } from '../model/plan.js';
import type { PortGrant } from '../model/policy.js';
import type { RegistryAccess } from '../policy/registry-access.js';
import { attempt } from '../text/errors.js';
import type { Connections } from './connections.js';
import { withHostPorts } from './egress.js';

/** Rules to add to a running sandbox. */
export interface RuleChange {
  allow?: RuleEntry[];
  deny?: RuleEntry[];
  registries?: RegistryAccess[];
}

export type RuleRequest = { ask: 'state' } | ({ ask: 'change' } & RuleChange);

/** What a running sandbox says of itself. */
export type RunState = Pick<Plan, 'id' | 'project' | 'mounts'> &
  Pick<Plan['policy'], 'network' | 'hostPorts' | 'noIntercept'>;

export const LIVE_DENY_SOURCE = 'sbx deny';

/** The rules in force, which only the user's commands change. */
export class LiveRules {
  readonly #plan: Plan;
  readonly #egress: Egress;
  readonly #connections: Connections;
  #network: NetworkPolicy;
  #mounts: Mount[];
  #hostPorts: PortGrant[];
  #takesChanges = false;

  constructor(plan: Plan, egress: Egress, connections: Connections) {
    this.#connections = connections;
    this.#plan = plan;
    this.#egress = egress;
    this.#network = plan.policy.network;
    this.#mounts = plan.mounts;
    this.#hostPorts = plan.policy.hostPorts;
  }

  /** Call once the sandbox is ready. */
  accept(): void {
    this.#takesChanges = true;
  }

  async answer(request: RuleRequest): Promise<RunState | string[]> {
    if (request.ask === 'state') return this.state;
    this.refuseWhileStarting();
    return this.#change(request);
  }

  refuseWhileStarting(): void {
    if (!this.#takesChanges) throw new Error('the sandbox is still starting. Try again.');
  }

  /** Call it once the sandbox has these mounts. */
  setMounts(mounts: Mount[]): void {
    this.#mounts = mounts;
  }

  async addHostPort(grant: PortGrant): Promise<void> {
    if (this.#hostPorts.some(({ port }) => port === grant.port)) return;
    await this.#connections.extend([], [grant.port]);
    this.#hostPorts = [...this.#hostPorts, grant];
    this.#egress.update(withHostPorts(this.#network, this.#hostPorts));
  }

  get state(): RunState {
    const { id, project, policy } = this.#plan;
    return {
      id,
      project,
      mounts: this.#mounts,
      network: this.#network,
      hostPorts: this.#hostPorts,
      noIntercept: policy.noIntercept,
    };
  }

  /** Returns notes on what the change does not achieve. If it throws, the old rules are still in force. */
  async #change({ allow = [], deny = [], registries = [] }: RuleChange): Promise<string[]> {
    const added = [...allow, ...registries.flatMap((registry) => registry.allow)];
    const isTakenBack = (entry: RuleEntry): boolean =>
      entry.source === LIVE_DENY_SOURCE && added.some(({ rule }) => rule === entry.rule);
    const next = {
      allow: [...this.#network.allow, ...added],
      deny: [...this.#network.deny.filter((entry) => !isTakenBack(entry)), ...deny],
      exclude: this.#network.exclude,
    };
    this.#egress.update(withHostPorts(next, this.#hostPorts));
    this.#network = next;
    for (const [path, text] of registries.flatMap(({ files }) => Object.entries(files))) {
      writeConfined(this.#plan.home.storage, path, text);
    }
    const notes = await this.#connections.extend(
      added,
      registries.flatMap(({ hostPorts }) => hostPorts),
    );
    return [...notes, ...stillRefused(added, next), ...stillShown(deny, this.#hostPorts)];
  }
}

function stillRefused(added: RuleEntry[], network: NetworkPolicy): string[] {
  const { decide } = compilePolicy(network);
  return added.flatMap(({ rule }) => {
    const verdict = attempt(() => decide(parseTarget(rule)));
    if (verdict?.action !== 'deny') return [];
    const by = verdict.entry
      ? `the rule ${verdict.entry.rule} from ${verdict.entry.source}`
      : 'the address guard';
    return [`${rule} is still refused by ${by}.`];
  });
}

const stillShown = (denied: RuleEntry[], hostPorts: PortGrant[]): string[] =>
  hostPorts
    .filter(({ port }) =>
      denied.some(({ rule }) => [`localhost:${port}`, `127.0.0.1:${port}`].includes(rule)),
    )
    .map(({ port }) => `the host's port ${port} stays open inside until the sandbox ends.`);
