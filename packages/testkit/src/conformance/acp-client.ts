import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { attempt } from '#core/internal/text.js';
import type { RunResult } from '../lab/commands.js';

interface Message {
  id?: number | string;
  method?: string;
  params?: { options?: { optionId: string; kind: string }[] };
  result?: { sessionId?: string; modes?: { availableModes: { id: string }[] } };
  error?: object;
}

/** Plays the editor for one prompt: opens a session, allows what the agent asks, and hangs up after the turn. */
export async function promptOverAcp(child: ChildProcess, cwd: string, prompt: string): Promise<RunResult> {
  const output = { stdout: '', stderr: '' };
  const send = (message: object): unknown =>
    child.stdin?.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const call = (method: string, params: object): unknown => send({ id: method, method, params });
  let hasAnswered = false;
  let sessionId: string | undefined;
  const sendPrompt = (): unknown =>
    call('session/prompt', { sessionId, prompt: [{ type: 'text', text: prompt }] });
  const handle = ({ id, method, params, result, error }: Message): void => {
    if (method === 'session/request_permission') {
      const optionId = params?.options?.find(({ kind }) => kind === 'allow_once')?.optionId;
      send({ id, result: { outcome: { outcome: 'selected', optionId } } });
    } else if (error || id === 'session/prompt') {
      hasAnswered = !error;
      child.stdin?.end();
    } else if (id === 'initialize') {
      call('session/new', { cwd, mcpServers: [] });
    } else if (id === 'session/new') {
      sessionId = result?.sessionId;
      // Another mode may leave the decision to a model, which the mock cannot play.
      const hasDefault = result?.modes?.availableModes.some((mode) => mode.id === 'default');
      if (hasDefault) call('session/set_mode', { sessionId, modeId: 'default' });
      else sendPrompt();
    } else if (id === 'session/set_mode') {
      sendPrompt();
    }
  };
  child.stdin?.on('error', () => {});
  child.stderr?.on('data', (text) => (output.stderr += text));
  if (child.stdout) {
    createInterface({ input: child.stdout }).on('line', (line) => {
      output.stdout += `${line}\n`;
      handle(attempt(() => JSON.parse(line) as Message) ?? {});
    });
  }
  call('initialize', { protocolVersion: 1, clientCapabilities: {} });
  const [status, signal] = (await once(child, 'close')) as [number | null, NodeJS.Signals | null];
  // Agents end in many ways when the editor hangs up, so it is the turn that counts.
  return { ...output, signal, status: hasAnswered ? 0 : status || 1 };
}
