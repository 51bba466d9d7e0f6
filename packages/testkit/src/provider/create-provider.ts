import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Lab } from '../lab/create-lab.js';
import { pathOf, readFields, refusingBadInput, sendError, sendJson } from '../network/json.js';
import type { RequestHandler } from '../network/web-hosts.js';
import { modelList } from './model-list.js';
import type { Event, Protocol } from './protocol.js';
import { chatCompletions } from './protocols/chat-completions.js';
import { gemini } from './protocols/gemini.js';
import { messages } from './protocols/messages.js';
import { responses } from './protocols/responses.js';
import { finishingCall, shellCall, type ShellHint } from './shell-call.js';

/** What the model says once its tool call is answered, and to any request that offers no shell. */
export const finalReply = 'The mock task is finished.';

/** The only entry of the model list. Requests may name any model. */
export const mockModel = 'mock-model';

export interface Provider {
  /** The shell command that the model asks for. It may be changed between runs. */
  command: string;
  /** What agents sent back from each tool call, once each. */
  readonly toolResults: string[];
  /** The name of each tool that agents offered. */
  readonly offeredTools: Set<string>;
  /** How often the model has asked for the command. */
  calls: number;
  /** For `lab.serve` or any Node HTTP server. */
  readonly handler: RequestHandler;
}

const protocols: Protocol[] = [chatCompletions, responses, messages, gemini];

/** Serves the mock model on each host's port 443. */
export async function serveProvider(
  lab: Lab,
  options: { hosts: string[]; command: string },
): Promise<Provider> {
  const provider = createProvider(options);
  await Promise.all(options.hosts.map((host) => lab.serve(host, provider.handler)));
  return provider;
}

/** A model that runs one command and then says that it is done. Each reply depends on its request alone. */
export function createProvider({ command, ...hint }: { command: string } & ShellHint): Provider {
  const provider: Provider = {
    command,
    toolResults: [],
    offeredTools: new Set(),
    calls: 0,
    handler: refusingBadInput(route),
  };
  const recorded = new Set<string>();

  function route(request: IncomingMessage, response: ServerResponse) {
    const path = pathOf(request);
    // 426 is the one refusal after which agents fall back from WebSocket to HTTP at once.
    if (request.headers.upgrade?.toLowerCase() === 'websocket') return sendError(response, 426, 'Use HTTP.');
    const protocol = protocols.find((candidate) => candidate.path.test(path));
    if (protocol && request.method === 'POST') return converse(protocol, request, response);
    if (/(\/models(\/user)?|\/api\/tags)$/.test(path)) return sendJson(response, modelList(mockModel));
    if (/(\/count_tokens|:countTokens)$/.test(path)) {
      return sendJson(response, { input_tokens: 1, totalTokens: 1 });
    }
    if (path === '/api/hello') return sendJson(response, { message: 'hello' });
    return sendError(response, 404, `The mock provider has no ${request.method} ${path}.`);
  }

  async function converse(protocol: Protocol, request: IncomingMessage, response: ServerResponse) {
    const body = await readFields<never>(request);
    const { model, streaming, tools, results } = protocol.read(body, pathOf(request));
    for (const { id, text } of results) {
      // Every later request of a conversation repeats its results.
      if (!recorded.has(id + text)) provider.toolResults.push(text);
      recorded.add(id + text);
    }
    for (const { name } of tools) provider.offeredTools.add(name);
    const shell = results.length === 0 ? shellCall(tools, provider.command, hint) : undefined;
    if (shell) provider.calls++;
    const call = shell ?? (results.length <= 1 ? finishingCall(tools) : undefined);
    const { whole, events } = protocol.write(call ? { call } : { text: finalReply }, model, body);
    if (streaming) sendEvents(response, events);
    else sendJson(response, whole);
  }

  return provider;
}

function sendEvents(response: ServerResponse, events: Event[]): void {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of events) {
    if (typeof event === 'string') response.write(`data: ${event}\n\n`);
    else response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
  }
  response.end();
}
