import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { makePrivateFolder, randomName, removeTree } from '../host/files.js';
import { listenInFolder } from '../host/socket.js';
import type { ExecEvent, ExecOutcome, ExecRequest, ExecStreams, Execution } from '../model/exec.js';
import { KILLED } from '../model/exit-status.js';
import type { Sandbox } from '../model/sandbox.js';
import { attempt, messageOf } from '../text/errors.js';

const PATIENCE_MS = 30_000;
/** A command dies a moment before its sandbox is seen to end. */
const ENDING_MS = 300;

/**
 * Opens a socket for one `sbx exec`, and returns the name of its folder in the run's. The client connects four
 * times: for events, and for the command's three streams.
 */
export function openExecSession(request: ExecRequest, sandbox: Sandbox, runFolder: string): string {
  const name = `exec-${randomName()}`;
  const folder = makePrivateFolder(join(runFolder, name));
  const sockets: Socket[] = [];
  const server = createServer({ allowHalfOpen: true, pauseOnConnect: true }, (socket) => {
    sockets.push(socket.on('error', () => {}).unref());
    if (sockets.length < 4) return;
    stopListening();
    const [events, ...streams] = sockets as [Socket, ...ExecStreams];
    void runSession(request, sandbox, events, streams);
  });
  const close = listenInFolder(folder, server);
  server.unref();
  const timer = setTimeout(() => {
    stopListening();
    for (const socket of sockets) socket.destroy();
  }, PATIENCE_MS).unref();
  function stopListening(): void {
    clearTimeout(timer);
    close();
    attempt(() => removeTree(folder));
  }
  return name;
}

async function runSession(
  request: ExecRequest,
  sandbox: Sandbox,
  events: Socket,
  streams: ExecStreams,
): Promise<void> {
  let outcome: ExecOutcome | undefined;
  try {
    const execution = await sandbox.exec(request, streams);
    relayEvents(events, execution);
    const status = await execution.exited;
    const hasEnded =
      status === KILLED && (await Promise.race([sandbox.exited.then(() => true), sleep(ENDING_MS)]));
    if (!hasEnded) outcome = { status };
  } catch (error) {
    outcome = { error: messageOf(error) };
  }
  for (const stream of streams) stream.destroy();
  events.end(outcome ? JSON.stringify(outcome) : '');
}

function relayEvents(events: Socket, execution: Execution): void {
  createInterface({ input: events })
    .on('line', (line) => {
      const event = attempt(() => JSON.parse(line) as ExecEvent);
      if (event && 'size' in event) execution.resize(event.size);
      else if (event) execution.signal(event.signal);
    })
    .on('error', () => {})
    // As when a terminal's window is closed.
    .on('close', () => execution.signal('SIGHUP'));
}
