import type { Writable } from 'node:stream';
import type { Plan } from '../../model/plan.js';
import type { AgentStreams } from '../../run/observer.js';
import { appendLogLine } from '../../state/run-log.js';
import { attempt, succeeds } from '../../text/errors.js';
import { printable, quoted } from '../../text/printable.js';
import { describeAgentCalls, keepAllowed, RESULTS } from './agent-messages.js';
import {
  errorReply,
  INTERNAL_ERROR,
  METHOD_NOT_FOUND,
  parseMessage,
  readLines,
  sendMessage,
  type Message,
  type MessageId,
} from './messages.js';

const MAX_OPEN_QUESTIONS = 1000;
const MAX_LOGGED = 1000;
const MAX_NOTICES = 20;
const QUESTION = 'session/request_permission';

interface OpenRequest {
  method: string;
  /** Takes the reply in place of the editor. */
  onReply?: () => void;
}

/** The connection to one sandbox's agent. Whatever the agent writes is untrusted. */
export class AgentRelay {
  /** Settles when the agent's output has ended. It rejects after a message that is too large. */
  readonly ended: Promise<void>;
  readonly #plan: Plan;
  readonly #agent: AgentStreams;
  readonly #editor: Writable;
  readonly #notify: (message: string) => void;
  readonly #calls: ReturnType<typeof describeAgentCalls>;
  readonly #requests = new Map<MessageId, OpenRequest>();
  readonly #questions = new Set<MessageId>();
  readonly #noticed = new Set<string>();
  #logged = 0;

  constructor(plan: Plan, agent: AgentStreams, editor: Writable, notify: (message: string) => void) {
    this.#plan = plan;
    this.#agent = agent;
    this.#editor = editor;
    this.#notify = notify;
    this.#calls = describeAgentCalls(plan.project);
    agent.input.on('error', () => {});
    this.ended = this.#readAgent().finally(() => this.#failOpenRequests());
  }

  /** Passes on a message of the editor's that is already filtered. */
  async send(message: Message): Promise<void> {
    const { id, method } = message;
    if (method === undefined && (id === undefined || !this.#questions.delete(id))) return;
    if (method !== undefined && id !== undefined) this.#requests.set(id, { method });
    await sendMessage(this.#agent.input, message);
  }

  /** Repeats a request that an earlier agent has answered, and keeps the reply from the editor. */
  async replay(method: string, params: unknown): Promise<void> {
    const id = `sbx-${method}`;
    const replied = new Promise<void>((onReply) => this.#requests.set(id, { method, onReply }));
    await sendMessage(this.#agent.input, { id, method, params });
    await Promise.race([replied, this.ended]);
  }

  async #readAgent(): Promise<void> {
    for await (const line of readLines(this.#agent.output, 'the agent')) {
      const message = parseMessage(line);
      if (!message) {
        this.#noteOnce('text', `the agent wrote a line that is not ACP: ${printable(line.slice(0, 200))}`);
      } else if (message.method === undefined) await this.#passReply(message);
      else await this.#passCall(message, message.method);
    }
  }

  async #passReply({ id = '', result, error }: Message): Promise<void> {
    const request = this.#requests.get(id);
    if (!request) return;
    this.#requests.delete(id);
    if (request.onReply) return request.onReply();
    // An error's data may name a command to sign in with, so only its text goes on.
    if (error) {
      const details = attempt(() =>
        typeof error.data === 'string' ? error.data : JSON.stringify(error.data),
      );
      return sendMessage(this.#editor, { id, error: { ...error, data: details?.slice(0, 10_000) } });
    }
    const allowed = keepAllowed(RESULTS, request.method, result);
    const refusal = `the agent's reply to ${request.method} does not fit version 1 of ACP.`;
    await sendMessage(
      this.#editor,
      allowed ? { id, result: allowed } : errorReply(id, INTERNAL_ERROR, refusal),
    );
  }

  async #passCall({ id, params }: Message, method: string): Promise<void> {
    const allowed = keepAllowed(this.#calls, method, params);
    const isQuestion = id !== undefined;
    const fits =
      isQuestion === (method === QUESTION) && (!isQuestion || this.#questions.size < MAX_OPEN_QUESTIONS);
    // Raw tool input can be nested too deeply to write again.
    if (allowed && fits && succeeds(() => JSON.stringify(allowed))) {
      if (isQuestion) this.#questions.add(id);
      return sendMessage(this.#editor, { id, method, params: allowed });
    }
    this.#logRefusal(method);
    if (!isQuestion) return;
    this.#noteOnce(
      method,
      `refused the agent's ACP call ${quoted(method.slice(0, 100))}, which the editor would carry out on the host.`,
    );
    const advice = 'the editor is outside the sandbox, and does not do this. Use your own tools.';
    // Not awaited: an agent that writes before it reads would otherwise wait on sbx, and sbx on it.
    if (this.#agent.input.writableLength < 2 ** 20) {
      void sendMessage(this.#agent.input, errorReply(id, METHOD_NOT_FOUND, advice));
    }
  }

  #logRefusal(method: string): void {
    if (++this.#logged > MAX_LOGGED) return;
    const line = {
      action: 'deny',
      reason: 'denied',
      host: 'editor',
      port: 0,
      source: '--acp',
      acp: method.slice(0, 100),
    };
    if (!succeeds(() => appendLogLine(this.#plan.logFile, line))) {
      this.#noteOnce('log', 'a refused ACP call could not be written to the log.');
    }
  }

  #noteOnce(key: string, message: string): void {
    if (this.#noticed.has(key) || this.#noticed.size >= MAX_NOTICES) return;
    this.#noticed.add(key);
    this.#notify(message);
  }

  async #failOpenRequests(): Promise<void> {
    for (const [id, { onReply }] of this.#requests) {
      if (!onReply) {
        await sendMessage(
          this.#editor,
          errorReply(id, INTERNAL_ERROR, 'the agent ended before it answered.'),
        );
      }
    }
  }
}
