// An editor on the official SDK, which offers every ability and records what it is asked to do.
import { Readable, Writable } from 'node:stream';
import { client, methods, ndJsonStream } from '@agentclientprotocol/sdk';

export const ALL_ABILITIES = {
  fs: { readTextFile: true, writeTextFile: true },
  terminal: true,
  auth: { terminal: true },
};

/** Runs `work` with a connection to the process, and hangs up after it. Returns what the editor saw. */
export async function asEditor(child, work, { onUpdate = () => {} } = {}) {
  const seen = { updates: [], questions: [], hostCalls: [], stderr: '' };
  child.stderr.on('data', (text) => (seen.stderr += text));
  const ended = new Promise((resolve) => child.once('close', resolve));
  const editor = client({ name: 'test editor' })
    .onNotification(methods.client.session.update, ({ params }) => {
      seen.updates.push(params.update);
      onUpdate(params.update);
    })
    .onRequest(methods.client.session.requestPermission, ({ params }) => {
      seen.questions.push(params);
      const { optionId } = params.options.find(({ kind }) => kind === 'allow_once');
      return { outcome: { outcome: 'selected', optionId } };
    })
    .onRequest(methods.client.fs.readTextFile, ({ params }) => {
      seen.hostCalls.push(`read ${params.path}`);
      return { content: 'from the host' };
    })
    .onRequest(methods.client.terminal.create, ({ params }) => {
      seen.hostCalls.push(`run ${params.command}`);
      return { terminalId: 'one' };
    });
  const stream = ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout));
  try {
    await editor.connectWith(stream, async (agent) => {
      seen.handshake = await agent.request('initialize', {
        protocolVersion: 1,
        clientCapabilities: ALL_ABILITIES,
      });
      seen.result = await work(agent);
    });
  } catch (error) {
    throw new Error(`${error.message} ${JSON.stringify(error.data) ?? ''}\n${seen.stderr}`, { cause: error });
  } finally {
    child.stdin.end();
    seen.status = await ended;
  }
  return seen;
}

export const promptOf = (sessionId, text) => ({ sessionId, prompt: [{ type: 'text', text }] });

export const textOf = ({ updates }) =>
  updates
    .filter(({ sessionUpdate }) => sessionUpdate === 'agent_message_chunk')
    .map(({ content }) => content.text)
    .join('');
