import { speaksAcp, type RunRequest } from '../../policy/request.js';
import type { Backends } from '../backends.js';
import type { AcpHost } from './serve.js';

/** Runs a request. If its agent speaks ACP, the relay is loaded and put between it and the editor. */
export async function runOrRelay<Outcome>(
  request: RunRequest,
  backends: Backends,
  caller: AcpHost<Outcome>,
): Promise<Outcome> {
  if (!speaksAcp(request)) return caller.run(request, undefined);
  const { serveAcp } = await import('./serve.js');
  return serveAcp(request, {
    ...caller,
    // The relay may start a second sandbox, which must not get the first one's network.
    run: (each, connect) => caller.run(each, connect).finally(() => backends.close()),
  });
}
