import { AddressPool } from '../capture/pool.js';
import { LIMITS, type Limits } from '../limits.js';
import type { EgressOptions, Environment } from '../options.js';
import { Recorder } from '../record/recorder.js';
import type { Traffic } from '../record/types.js';
import type { Decision, NetworkPolicy, Verdict } from '../rules/decision.js';
import { CompiledPolicy } from '../rules/policy.js';
import type { Target } from '../rules/target.js';
import { Budget } from '../usage/budget.js';
import { Interception } from './interception.js';
import { toDecision, type Outcome, type Subject } from './outcome.js';
import { SocketSet } from './sockets.js';

/** What tests replace. */
export interface Overrides {
  lookup?: (host: string) => Promise<string[]>;
  ownAddresses?: () => string[];
  limits?: Partial<Limits>;
}

/** An open tunnel, request or datagram exchange. */
export interface Flow {
  target: Target;
  traffic: Traffic;
  /** The refusal that the current rules would give it, if any. */
  recheck(): Outcome | undefined;
  cut(): void;
  /** Its line in the log, which the byte counts repeat. */
  logged?: Decision;
}

/** The state of one proxy: the rules in force, and everything that is open under them. */
export class Gate {
  policy: CompiledPolicy;
  readonly limits: Limits;
  readonly overrides: Overrides;
  readonly environment: Environment;
  readonly interception: Interception;
  readonly pool: AddressPool | undefined;
  readonly sockets: SocketSet;
  /** How many more transfers may take large buffers. */
  readonly bulkSlots: { free: number };
  /** The bytes left for request bodies in memory. */
  readonly bodyMemory: { free: number };
  readonly budget: Budget | undefined;
  readonly #onUnlisted: EgressOptions['onUnlisted'];
  readonly #recorder: Recorder;
  readonly #noIntercept: string[];
  readonly #flows = new Set<Flow>();

  constructor(options: EgressOptions, overrides: Overrides) {
    this.overrides = overrides;
    this.#onUnlisted = options.onUnlisted;
    this.limits = { ...LIMITS, ...overrides.limits };
    this.environment = options.environment ?? {};
    this.#noIntercept = options.noIntercept ?? [];
    this.policy = new CompiledPolicy(options.policy, this.#noIntercept);
    this.interception = new Interception(this.policy, options.secrets ?? [], options.endpoints);
    this.pool = options.capture && new AddressPool(options.capture, this.limits.poolAddresses);
    this.sockets = new SocketSet(this.limits.connections);
    this.bulkSlots = { free: this.limits.bulkTransfers };
    this.bodyMemory = { free: this.limits.allHeldBytes };
    this.budget = options.budget && new Budget(options.budget);
    this.#recorder = new Recorder(options, this.limits);
  }

  /** Lets the proxy's owner add a rule, if the lack of one is all that refuses the target. */
  askAboutUnlisted(target: Target, verdict: Verdict): Promise<void> | undefined {
    if (!['not-listed', 'bare-name', 'port-not-listed'].includes(verdict.reason)) return undefined;
    return this.#onUnlisted?.(target, verdict).catch(() => {});
  }

  /** The client has failed already, so a rule that the owner adds serves its next try. */
  reportClosedPort(address: string, port: number): void {
    const host = this.pool?.nameOf(address);
    if (!host || !port) return;
    const target = { protocol: 'tcp', host, port } as const;
    const verdict = this.policy.decide(target);
    if (verdict.action === 'allow') return;
    this.record(target, verdict);
    void this.askAboutUnlisted(target, verdict);
  }

  record(subject: Subject, outcome: Outcome): Decision {
    const decision = toDecision(subject, outcome);
    this.#recorder.decision(decision);
    return decision;
  }

  /** Tracks a flow, so that a change of rules can close it. */
  beginFlow({ target, recheck, cut }: Pick<Flow, 'target' | 'recheck' | 'cut'>): Flow {
    const flow = { target, recheck, cut, traffic: { sent: 0, received: 0 }, logged: undefined };
    this.#flows.add(flow);
    return flow;
  }

  /** Records that a flow has reached its server. */
  recordConnected(flow: Flow, outcome: Outcome, address: string | undefined): void {
    const { action, reason, entry, dropped, placeholderOf } = outcome;
    const decision = toDecision(flow.target, { action, reason, entry, address, dropped, placeholderOf });
    if (this.#recorder.decision(decision)) flow.logged = decision;
  }

  endFlow(flow: Flow): void {
    if (this.#flows.delete(flow) && flow.logged) this.#recorder.closed(flow.logged, flow.traffic);
  }

  update(next: NetworkPolicy): void {
    const policy = new CompiledPolicy(next, this.#noIntercept);
    this.interception.assertCovers(policy);
    this.policy = policy;
    for (const flow of this.#flows) {
      const outcome = flow.recheck();
      if (!outcome) continue;
      this.record(flow.target, { ...outcome, detail: 'closed by a change of rules' });
      this.#cut(flow);
    }
  }

  async close(): Promise<void> {
    for (const flow of this.#flows) this.#cut(flow);
    this.sockets.close();
    await this.#recorder.close();
  }

  #cut(flow: Flow): void {
    flow.cut();
    this.endFlow(flow);
  }
}
