import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import * as v from 'valibot';
import { attempt, SbxError } from '../../text/errors.js';

/** Room for a prompt with several screenshots. */
const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;

export const [METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR] = [-32601, -32602, -32603];

const messageSchema = v.object({
  id: v.optional(v.union([v.pipe(v.string(), v.maxLength(1000)), v.number()])),
  method: v.optional(v.string()),
  params: v.optional(v.unknown()),
  result: v.optional(v.unknown()),
  error: v.optional(v.object({ code: v.number(), message: v.string(), data: v.optional(v.unknown()) })),
});

/** A JSON-RPC request has `method` and `id`, a notification only `method`, and a response only `id`. */
export type Message = v.InferOutput<typeof messageSchema>;
export type MessageId = NonNullable<Message['id']>;

export function parseMessage(line: string): Message | undefined {
  const parsed = v.safeParse(
    messageSchema,
    attempt(() => JSON.parse(line)),
  );
  const isMessage = parsed.success && (parsed.output.id ?? parsed.output.method) !== undefined;
  return isMessage ? parsed.output : undefined;
}

/** Each line that is not blank. A longer one than the limit is refused before the rest of it is read. */
export async function* readLines(
  input: Readable,
  sender: string,
  limit = MAX_MESSAGE_BYTES,
): AsyncGenerator<string> {
  let parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of input as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf('\n', start);
      const end = newline < 0 ? chunk.length : newline;
      size += end - start;
      if (size > limit) {
        const problem = `${sender} sent an ACP message of over ${limit / 2 ** 20} MiB, so the run was ended`;
        throw new SbxError(
          'bad-input',
          `${problem}. Keep large files in the project, and name them by path.`,
        );
      }
      parts.push(chunk.subarray(start, end));
      start = end + 1;
      if (newline < 0) break;
      const line = Buffer.concat(parts).toString().trim();
      parts = [];
      size = 0;
      if (line) yield line;
    }
  }
}

/** Writes a message anew, so that the reader parses exactly what was checked. Waits while the reader lags. */
export async function sendMessage(output: Writable, message: Message): Promise<void> {
  if (!output.writable || output.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)) return;
  const settled = new AbortController();
  // A reader that has gone is noticed by the end of its own stream.
  await Promise.race(['drain', 'close'].map((event) => once(output, event, settled))).catch(() => {});
  settled.abort();
}

export const errorReply = (id: MessageId, code: number, text: string): Message => ({
  id,
  error: { code, message: `sbx: ${text}` },
});
