import type { PortGrant } from '../model/policy.js';
import { SbxError } from '../text/errors.js';

/** The ports of a checked `publish` value other than `auto`. `hostPort` is set only where it differs. */
export function splitPublished(value: number | string): Pick<PortGrant, 'port' | 'hostPort'> {
  const [hostPort = 0, port = hostPort] = String(value).split(':').map(Number);
  return hostPort === port ? { port } : { port, hostPort };
}

/** One grant for each port of the host. */
export function distinctPublished(grants: PortGrant[]): PortGrant[] {
  const byHostPort = new Map<number, PortGrant>();
  for (const grant of grants) {
    const hostPort = grant.hostPort ?? grant.port;
    const other = byHostPort.get(hostPort);
    if (other && other.port !== grant.port) {
      throw new SbxError(
        'bad-input',
        `the host's port ${hostPort} is published for both ${other.port} (${other.source}) and ${grant.port} (${grant.source}). Keep one.`,
      );
    }
    byHostPort.set(hostPort, grant);
  }
  return [...byHostPort.values()];
}
