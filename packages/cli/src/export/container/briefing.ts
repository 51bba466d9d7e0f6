import { relative } from 'node:path';
import { isWithin } from '#core/host/paths.js';
import { allowedHosts } from '#core/plan/briefing.js';
import type { Mount } from '#core/plan/plan.js';
import type { Request } from '#core/plan/request.js';
import { abridged, printable } from '#core/text/printable.js';

/** What the agent is told. A run's briefing would send the user to commands that need sbx. */
export function exportBriefing({ policy, project }: Request, mounts: Mount[]): string {
  const list = (...kinds: Mount['kind'][]): string =>
    abridged(
      mounts
        .filter(({ kind, path }) => kinds.includes(kind) && isWithin(path, project))
        .map(({ path }) => JSON.stringify(printable(relative(project, path) || '.').slice(0, 120))),
      20,
    ) || 'none';
  return `# Sandbox

You run in a container whose only way out is a filtering proxy.
These limits are deliberate. Do not try to get around them; tell the user what you need.

- Hidden, and read as empty: ${list('hidden-file', 'hidden-folder', 'scrubbed')}.
- Read-only: ${list('read-only')}. Git status, diff and log work, but you cannot commit.
- Allowed hosts: ${abridged(allowedHosts({ ...policy, hostPorts: [] }), 20) || 'none'}. All others are refused, with a 403 or a failed lookup.
`;
}
