import { readFileSync } from 'node:fs';
import { parseListeningPorts } from '../model/listeners.js';
import type { Plan } from '../model/plan.js';
import { attempt } from '../text/errors.js';

const MAX_REPORTED = 10;
const LISTING_LIFE_MS = 1000;

/** Returns a listener for ports that refused a connection inside. It names each that the host serves, once. */
export function reportRefusedPorts(
  { policy }: Plan,
  notify: (message: string) => void,
  onServed: (port: number) => void,
): (port: number, address?: string) => void {
  const reported = new Set<number>();
  let listing = { ports: new Set<number>(), readAt: 0 };
  return (port, address) => {
    // Such a port belongs to a captured host.
    if (address) return;
    // The host's end of a published port is sbx itself.
    const isGranted = [...policy.published, ...policy.hostPorts].some((grant) => grant.port === port);
    if (isGranted || reported.has(port) || reported.size >= MAX_REPORTED) return;
    if (Date.now() - listing.readAt > LISTING_LIFE_MS) {
      listing = { ports: listHostPorts(), readAt: Date.now() };
    }
    if (!listing.ports.has(port)) return;
    reported.add(port);
    onServed(port);
    notify(
      `localhost:${port} refused a connection inside, and your machine serves it. To reach that: --host-port ${port}`,
    );
  };
}

function listHostPorts(): Set<number> {
  const tables = ['tcp', 'tcp6'].map((name) => attempt(() => readFileSync(`/proc/net/${name}`, 'latin1')));
  return new Set(parseListeningPorts(tables.join('\n')));
}
