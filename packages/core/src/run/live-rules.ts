import { compilePolicy, parseTarget, type Egress, type NetworkPolicy, type RuleEntry } from '@sbx/egress';
import { writeConfined } from '../host/confined.js';
import type { Plan } from '../model/plan.js';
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

export type ControlRequest = { ask: 'state' } | ({ ask: 'change' } & RuleChange);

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
  #takesChanges = false;

  constructor(plan: Plan, egress: Egress, connections: Connections) {
    this.#connections = connections;
    this.#plan = plan;
    this.#egress = egress;
    this.#network = plan.policy.network;
  }

  /** Call once the sandbox is ready. */
  accept(): void {
    this.#takesChanges = true;
  }

  async answer(request: ControlRequest): Promise<RunState | string[]> {
    if (request.ask === 'state') return this.#state;
    if (!this.#takesChanges) throw new Error('the sandbox is still starting. Try again.');
    return this.#change(request);
  }

  get #state(): RunState {
    const { id, project, mounts, policy } = this.#plan;
    return {
      id,
      project,
      mounts,
      network: this.#network,
      hostPorts: policy.hostPorts,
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
    this.#egress.update(withHostPorts(next, this.#plan.policy.hostPorts));
    this.#network = next;
    for (const [path, text] of registries.flatMap(({ files }) => Object.entries(files))) {
      writeConfined(this.#plan.home.storage, path, text);
    }
    const notes = await this.#connections.extend(
      added,
      registries.flatMap(({ hostPorts }) => hostPorts),
    );
    return [...notes, ...stillRefused(added, next)];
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
