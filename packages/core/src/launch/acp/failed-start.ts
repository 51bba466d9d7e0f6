import { messageOf } from '../../text/errors.js';
import { errorReply, INTERNAL_ERROR, parseMessage, readLines, sendMessage } from './messages.js';

/** An editor sends its first request as soon as it has started the agent. */
const WAIT_MS = 1000;

/** Answers the editor's first request with the reason. Otherwise all that it can show is a closed connection. */
export async function answerWithFailure(error: unknown): Promise<void> {
  const { stdin, stdout } = process;
  if (stdin.isTTY || stdin.destroyed) return;
  const timer = setTimeout(() => stdin.destroy(), WAIT_MS);
  stdout.on('error', () => {});
  try {
    for await (const line of readLines(stdin, 'the editor')) {
      const id = parseMessage(line)?.id;
      if (id === undefined) continue;
      return await sendMessage(stdout, errorReply(id, INTERNAL_ERROR, messageOf(error)));
    }
  } catch {
    // No request came. The reason still goes to standard error.
  } finally {
    clearTimeout(timer);
  }
}
