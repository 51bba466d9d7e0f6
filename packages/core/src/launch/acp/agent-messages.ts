// What an agent may say to the editor, in version 1 of the protocol. Parsing drops every field that is not named
// here, `_meta` among them, and every item of a list that does not fit.
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as v from 'valibot';
import { isWithin } from '../../model/paths.js';
import { attempt } from '../../text/errors.js';

export const PROTOCOL_VERSION = 1;

const text = v.string();
const maybe = <Schema extends v.GenericSchema>(schema: Schema) =>
  v.optional(v.fallback(v.nullish(schema), undefined));
const listOf = <Schema extends v.GenericSchema>(schema: Schema) =>
  v.pipe(
    v.array(v.fallback(v.optional(schema), undefined)),
    v.transform((items) => items.filter((item) => item !== undefined)),
  );
const texts = (...names: string[]) => Object.fromEntries(names.map((name) => [name, maybe(text)]));
const numbers = (...names: string[]) => Object.fromEntries(names.map((name) => [name, maybe(v.number())]));
const flags = (...names: string[]) =>
  maybe(v.object(Object.fromEntries(names.map((name) => [name, maybe(v.boolean())]))));
const EMPTY = v.object({});

const choice = v.object({ value: text, ...texts('name', 'description') });
const configOptions = listOf(
  v.object({
    id: text,
    ...texts('name', 'description', 'category', 'type'),
    currentValue: v.union([text, v.boolean()]),
    options: maybe(listOf(v.union([choice, v.object({ group: text, name: text, options: listOf(choice) })]))),
  }),
);
const session = v.object({
  sessionId: maybe(text),
  modes: maybe(
    v.object({ currentModeId: text, availableModes: listOf(v.object(texts('id', 'name', 'description'))) }),
  ),
  models: maybe(
    v.object({
      currentModelId: text,
      availableModels: listOf(v.object(texts('modelId', 'name', 'description'))),
    }),
  ),
  configOptions: maybe(configOptions),
});

/** The requests that an editor may send, each with what its result may hold. */
export const RESULTS: Record<string, v.GenericSchema> = {
  initialize: v.object({
    protocolVersion: v.pipe(v.number(), v.maxValue(PROTOCOL_VERSION)),
    agentInfo: maybe(v.object(texts('name', 'title', 'version'))),
    agentCapabilities: maybe(
      v.object({
        loadSession: maybe(v.boolean()),
        promptCapabilities: flags('image', 'audio', 'embeddedContext'),
        mcpCapabilities: flags('http', 'sse'),
        sessionCapabilities: maybe(
          v.object(
            Object.fromEntries(
              ['list', 'delete', 'fork', 'resume', 'close'].map((name) => [name, maybe(EMPTY)]),
            ),
          ),
        ),
      }),
    ),
    // The other types have the editor run a command, or hand over a key.
    authMethods: maybe(
      listOf(
        v.object({ id: text, name: text, description: maybe(text), type: v.optional(v.literal('agent')) }),
      ),
    ),
  }),
  authenticate: EMPTY,
  'session/new': session,
  'session/load': session,
  'session/resume': session,
  'session/fork': session,
  'session/list': v.object({
    sessions: listOf(v.object({ sessionId: text, cwd: text, ...texts('title', 'updatedAt') })),
    nextCursor: maybe(text),
  }),
  'session/close': EMPTY,
  'session/delete': EMPTY,
  'session/set_mode': EMPTY,
  'session/set_model': EMPTY,
  'session/set_config_option': v.object({ configOptions }),
  'session/prompt': v.object({
    stopReason: text,
    usage: maybe(
      v.object(
        numbers(
          'totalTokens',
          'inputTokens',
          'outputTokens',
          'thoughtTokens',
          'cachedReadTokens',
          'cachedWriteTokens',
        ),
      ),
    ),
  }),
};

/** The methods that an agent may call, each with its parameters. An editor opens the paths, so they are the project's. */
export function describeAgentCalls(project: string): Record<string, v.GenericSchema> {
  const isInProject = (path: string): boolean => path.startsWith('/') && isWithin(resolve(path), project);
  const path = v.pipe(text, v.check(isInProject));
  // Other schemes, such as command:, make an editor act.
  const uri = v.pipe(
    text,
    v.check((value) => /^https?:\/\//.test(value) || isInProject(attempt(() => fileURLToPath(value)) ?? '')),
  );
  const block = v.variant('type', [
    v.object({ type: v.literal('text'), text }),
    v.object({ type: v.picklist(['image', 'audio']), data: text, mimeType: text }),
    v.object({
      type: v.literal('resource_link'),
      uri,
      ...texts('name', 'title', 'description', 'mimeType'),
      ...numbers('size'),
    }),
    v.object({
      type: v.literal('resource'),
      resource: v.object({ uri, ...texts('mimeType', 'text', 'blob') }),
    }),
  ]);
  const toolContent = v.variant('type', [
    v.object({ type: v.literal('content'), content: block }),
    v.object({ type: v.literal('diff'), path, oldText: maybe(text), newText: text }),
  ]);
  const toolCall = {
    toolCallId: text,
    ...texts('title', 'name', 'kind', 'status'),
    content: maybe(listOf(toolContent)),
    locations: maybe(listOf(v.object({ path, line: maybe(v.number()) }))),
    rawInput: v.optional(v.unknown()),
    rawOutput: v.optional(v.unknown()),
  };
  const updateOf = <Entries extends v.ObjectEntries>(kinds: string[], entries: Entries) =>
    v.object({ sessionUpdate: v.picklist(kinds), ...entries });
  const update = v.variant('sessionUpdate', [
    updateOf(['user_message_chunk', 'agent_message_chunk', 'agent_thought_chunk'], {
      content: block,
      messageId: maybe(text),
    }),
    updateOf(['tool_call', 'tool_call_update'], toolCall),
    updateOf(['plan'], { entries: listOf(v.object(texts('content', 'priority', 'status'))) }),
    updateOf(['available_commands_update'], {
      availableCommands: listOf(
        v.object({ ...texts('name', 'description'), input: maybe(v.object({ hint: text })) }),
      ),
    }),
    updateOf(['current_mode_update'], { currentModeId: text }),
    updateOf(['config_option_update'], { configOptions }),
    updateOf(['session_info_update'], texts('title', 'updatedAt')),
    updateOf(['usage_update'], {
      ...numbers('used', 'size'),
      cost: maybe(v.object({ amount: v.number(), currency: text })),
    }),
  ]);
  return {
    'session/update': v.object({ sessionId: text, update }),
    'session/request_permission': v.object({
      sessionId: text,
      toolCall: v.object(toolCall),
      options: listOf(v.object({ optionId: text, name: text, kind: text })),
    }),
    '$/cancel_request': v.object({ requestId: v.union([text, v.number()]) }),
  };
}

/** The part of a value that a table allows under this method. Undefined if it allows none. */
export function keepAllowed(table: Record<string, v.GenericSchema>, method: string, value: unknown): unknown {
  const schema = Object.hasOwn(table, method) ? table[method] : undefined;
  const parsed = schema && v.safeParse(schema, value ?? {});
  return parsed?.success ? parsed.output : undefined;
}
