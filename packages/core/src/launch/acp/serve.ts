import { removeTree } from '../../host/files.js';
import { realPath } from '../../host/paths.js';
import { makeEmptyProject, refuseBroadProject, whyTooBroad } from '../../host/project-root.js';
import { isWithin } from '../../model/paths.js';
import type { RunRequest } from '../../policy/request.js';
import type { RunObserver } from '../../run/observer.js';
import type { Settings } from '../../settings/settings.js';
import { messageOf, SbxError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { RESULTS } from './agent-messages.js';
import { EDITOR_NOTIFICATIONS, filterEditorParams } from './editor-messages.js';
import {
  errorReply,
  INVALID_PARAMS,
  METHOD_NOT_FOUND,
  parseMessage,
  readLines,
  sendMessage,
  type Message,
} from './messages.js';
import { AgentRelay } from './relay.js';

const GRACE_MS = 3000;
/** What a new sandbox's agent must be told again. */
const HANDSHAKE = ['initialize', 'authenticate'];

export interface AcpHost<Outcome> {
  notify: (message: string) => void;
  /** The same request as if it were made in another folder, or with more settings. */
  resolveIn: (cwd: string, settings?: Settings) => Promise<RunRequest>;
  run: (request: RunRequest, connect: RunObserver['connect']) => Promise<Outcome>;
}

interface Running<Outcome> {
  project: string;
  relay: AgentRelay;
  outcome: Promise<Outcome>;
  /** Ends the agent's input, and stops the agent if it goes on for longer than this. */
  end: (graceMs: number) => void;
}

/**
 * Relays the Agent Client Protocol between the editor, on this process's standard streams, and a sandboxed agent.
 * The handshake comes before the editor names its folder, so the agent starts in the current project, and starts
 * again if the session names another.
 */
export async function serveAcp<Outcome>(request: RunRequest, acp: AcpHost<Outcome>): Promise<Outcome> {
  const empty = whyTooBroad(request.project, request.host) ? makeEmptyProject() : undefined;
  try {
    const first = empty
      ? await acp.resolveIn(empty, { project: empty, home: 'tmp', quiet: true, review: false })
      : request;
    return await new AcpServer(acp).serve(first);
  } finally {
    if (empty) removeTree(empty);
  }
}

class AcpServer<Outcome> {
  readonly #acp: AcpHost<Outcome>;
  readonly #handshake = new Map<string, unknown>();
  readonly #done: Promise<Outcome>;
  #finish: (outcome: Promise<Outcome>) => void = () => {};
  /** Missing while one sandbox gives way to the next. */
  #running?: Running<Outcome>;
  #failure?: unknown;
  #hasSession = false;

  constructor(acp: AcpHost<Outcome>) {
    this.#acp = acp;
    this.#done = new Promise((resolve) => (this.#finish = resolve));
    process.stdout.on('error', () => this.#running?.end(0));
  }

  async serve(request: RunRequest): Promise<Outcome> {
    // If this fails, the editor's input is left unread, for another try or for the error's reply.
    await this.#start(request);
    this.#readEditor().then(
      () => this.#running?.end(GRACE_MS),
      (error: unknown) => this.#fail(error),
    );
    const outcome = await this.#done.finally(() => process.stdin.destroy());
    if (this.#failure) throw this.#failure;
    return outcome;
  }

  #fail(error: unknown): void {
    this.#failure ??= error;
    if (this.#running) this.#running.end(0);
    else this.#finish(Promise.reject(error));
  }

  #start(request: RunRequest): Promise<void> {
    const { notify, run } = this.#acp;
    return new Promise((resolve, reject) => {
      const ran = run(request, (plan, agent) => {
        const relay = new AgentRelay(plan, agent, process.stdout, notify);
        const relayed = relay.ended.catch((error: unknown) => this.#fail(error));
        const end = (graceMs: number): void => {
          agent.input.end();
          const timer = setTimeout(agent.stop, graceMs);
          void Promise.allSettled([ran]).then(() => clearTimeout(timer));
        };
        const running = { project: plan.project, relay, outcome: ran.finally(() => relayed), end };
        void Promise.allSettled([running.outcome]).then(() => {
          if (this.#running === running) this.#finish(running.outcome);
        });
        this.#running = running;
        resolve();
      });
      ran.catch(reject);
    });
  }

  async #readEditor(): Promise<void> {
    const { notify } = this.#acp;
    for await (const line of readLines(process.stdin, 'the editor')) {
      const message = parseMessage(line);
      if (!message) notify('the editor wrote a line that is not an ACP message, and it was dropped.');
      else if (message.method === undefined) await this.#running?.relay.send(message);
      else await this.#passCall(message, message.method);
    }
  }

  async #passCall({ id, params: given }: Message, method: string): Promise<void> {
    const { notify } = this.#acp;
    const refuse = async (code: number, text: string): Promise<void> => {
      if (id !== undefined) await sendMessage(process.stdout, errorReply(id, code, text));
    };
    const isKnown = id === undefined ? EDITOR_NOTIFICATIONS.includes(method) : Object.hasOwn(RESULTS, method);
    if (!isKnown) return refuse(METHOD_NOT_FOUND, `${quoted(method)} is not passed on to a sandboxed agent.`);
    const params = filterEditorParams(method, given, notify);
    if (HANDSHAKE.includes(method)) this.#handshake.set(method, params);
    try {
      if (typeof params.cwd === 'string') params.cwd = await this.#enterFolder(params.cwd);
    } catch (error) {
      await refuse(INVALID_PARAMS, messageOf(error));
      if (!this.#running) throw error;
      return notify(messageOf(error));
    }
    if (params.cwd && method !== 'session/list') this.#hasSession = true;
    await this.#running?.relay.send({ id, method, params });
  }

  /** Makes sure that the running sandbox is the one for this folder. Returns the folder's path inside. */
  async #enterFolder(given: string): Promise<string> {
    const cwd = realPath(given);
    const request = await this.#acp.resolveIn(cwd);
    const { project, host } = request;
    const old = this.#running;
    refuseBroadProject(project, host);
    if (!isWithin(cwd, project)) {
      throw new SbxError(
        'bad-input',
        `${quoted(cwd)} is outside ${quoted(project)}, which --project names. Leave that option out.`,
      );
    }
    if (!old || old.project === project) return cwd;
    if (this.#hasSession && isWithin(cwd, old.project)) return cwd;
    if (this.#hasSession) {
      const advice = 'Open it in a window of its own, so that it gets its own sandbox.';
      throw new SbxError(
        'bad-input',
        `this sandbox is for ${quoted(old.project)}, and cannot show ${quoted(cwd)}. ${advice}`,
      );
    }
    this.#running = undefined;
    old.end(0);
    await old.outcome;
    await this.#start(request);
    for (const [method, params] of this.#handshake) await this.#replay(method, params);
    return cwd;
  }

  #replay(method: string, params: unknown): Promise<void> | undefined {
    return this.#running?.relay.replay(method, params);
  }
}
