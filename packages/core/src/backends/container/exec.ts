import { randomName } from '../../host/files.js';
import { startPiped } from '../../host/piped-command.js';
import { startRelayed } from '../../host/relayed-command.js';
import { variablesFor, type ExecRequest, type ExecStreams, type Execution } from '../../model/exec.js';
import { MEETING_PLACE } from './bridge.js';
import type { Container } from './container.js';
import { detachKeys } from './engine-keys.js';
import { furtherCommandWords, variablesScript } from './launcher.js';

/** Starts a further command as the first was started: by the engine's `exec`, which confines both alike. */
export async function execInContainer(
  request: ExecRequest,
  streams: ExecStreams,
  container: Container,
  sandboxVariables: Record<string, string>,
): Promise<Execution> {
  const { engine, name } = container;
  const { command, cwd, terminal } = request;
  const place = `${MEETING_PLACE}-${randomName()}`;
  const variables = variablesScript(variablesFor(request, sandboxVariables), place);
  await container.ask({ ask: 'prepare', variables, hasTerminal: false, place });
  const words = [
    ...[engine.path, 'exec', '--interactive', detachKeys(engine), ...(terminal ? ['--tty'] : []), name],
    ...furtherCommandWords(cwd, command, place, terminal?.size),
  ];
  // The relay, which makes the terminal, is written for Linux.
  const start = process.platform === 'linux' ? startRelayed : startPiped;
  const client = await start({ words, variables: engine.env, terminal, ptmx: '/dev/ptmx' }, streams);
  return {
    ...client,
    // The engine's client would end, and leave the command running.
    signal: (signal) => void container.ask({ ask: 'signal', name: signal, place }).catch(() => {}),
  };
}
