import type { Readable, Writable } from 'node:stream';
import type { Decision, Usage } from '@sbx/egress';
import type { Plan } from '../model/plan.js';
import type { AskAboutHost } from '../model/question.js';
import type { Refusal } from '../model/result.js';
import type { JobControl } from '../model/sandbox.js';
import type { Controls } from './supervise.js';

export interface AgentStreams {
  input: Writable;
  output: Readable;
  /** Ends the run as SIGTERM does. */
  stop: () => void;
}

/** How the caller of a run takes part in it. */
export interface RunObserver {
  /** Return the command's output in the result, and give it no input. */
  captureOutput?: boolean;
  /** Takes over the command's standard input and output, just before it starts. */
  connect?: (plan: Plan, streams: AgentStreams) => void;
  /** With `connect`: where the command's standard error goes. Default: this process's. */
  errorOutput?: Writable;
  /** Only a program that owns its process gives this. */
  jobControl?: JobControl;
  /** Called when the sandbox is ready, just before its command starts. */
  onStart?: (plan: Plan, controls: Controls) => void;
  onDecision?: (decision: Decision) => void;
  /** Called with the totals so far, as model traffic is counted. */
  onUsage?: (usage: Usage) => void;
  /** Called the first time that a target is refused unexpectedly. */
  onRefusal?: (refusal: Refusal) => void;
  /** Called for one host at a time, while its connection waits. */
  onAsk?: AskAboutHost;
  onNotice?: (message: string) => void;
}
