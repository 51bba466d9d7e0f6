import { relative } from 'node:path';
import { allowedHosts } from '#core/internal/launch.js';
import { isWithin, type Mount } from '#core/internal/model.js';
import type { RunRequest } from '#core/internal/policy.js';
import { abridged, printable } from '#core/internal/text.js';

/** What the agent is told. A run's briefing would send the user to commands that need sbx. */
export function exportBriefing({ policy, project }: RunRequest, mounts: Mount[]): string {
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
