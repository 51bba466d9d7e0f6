export interface Schema {
  type?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  enum?: unknown[];
}

export interface Tool {
  name: string;
  schema?: Schema | undefined;
  /** Takes text in place of JSON arguments. */
  freeform?: boolean;
  namespace?: string | undefined;
}

/** All that the mock needs to know of a request. */
interface Conversation {
  model: string;
  streaming: boolean;
  tools: Tool[];
  results: { id: string; text: string }[];
}

export interface ToolCall {
  id: string;
  tool: Tool;
  input: Record<string, unknown> | string;
}

export type Turn = { call: ToolCall; text?: never } | { call?: never; text: string };

/** A server-sent event. One with a `type` is named after it. */
export type Event = Record<string, unknown> | string;

/** One vendor's wire format. */
export interface Protocol<Body = never> {
  /** Matches the end of the path, so that any prefix works. */
  path: RegExp;
  read(body: Body, path: string): Conversation;
  /** The turn as one JSON document and as a stream. */
  write(turn: Turn, model: string, body: Body): { whole: object; events: Event[] };
}

export type Content = string | { text?: string }[] | null | undefined;

export function textOf(content: Content): string {
  return typeof content === 'string' ? content : (content ?? []).map((part) => part.text ?? '').join('');
}
