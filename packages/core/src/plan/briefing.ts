import { relative } from 'node:path';
import { isWithin } from '../model/paths.js';
import type { Mount } from '../model/plan.js';
import type { Policy } from '../model/policy.js';
import { hostOfRule } from '../policy/provider-access.js';
import { abridged, printable } from '../text/printable.js';

export function allowedHosts({ network, hostPorts }: Policy): string[] {
  const denied = new Set(network.deny.map(({ rule }) => rule));
  const hosts = network.allow.map(({ rule }) => hostOfRule(rule)).filter((host) => !denied.has(host));
  return [...new Set(hosts), ...hostPorts.map(({ port }) => `localhost:${port}`)];
}

/** Tells the agent what it will run into, so that it asks the user and does not fight the sandbox. */
export function writeBriefing(policy: Policy, mounts: Mount[], project: string, sbx: string): string {
  const list = (...roles: Mount['role'][]): string => {
    const paths = mounts.filter(({ role, path }) => roles.includes(role) && isWithin(path, project));
    // File names come from the project, so they are quoted and cannot pass for instructions.
    const names = paths.map(({ path }) => JSON.stringify(printable(relative(project, path)).slice(0, 120)));
    return abridged(names, 20) || 'none';
  };
  const git =
    policy.git === 'commit'
      ? 'You can stage, commit and branch. Only new commits on branches reach the user, not the index: do not rewrite history, add submodules or commit hidden files.'
      : 'Git status, diff and log work. To let you commit, the user can restart with `--git commit`.';
  const review = policy.review
    ? '\n- Your changes to the project are held until the user applies them. If renaming a folder fails with EXDEV, use `mv`.'
    : '';
  return `# Sandbox

You run inside the sbx sandbox. Only the project folder is shared with the user's machine.
These limits are deliberate. Do not try to get around them; tell the user what you need.

- Hidden, and read as empty: ${list('secret')}. The user can restart with \`--reveal PATH\`.
- Read-only: ${policy.git === 'commit' ? list('host-run') : list('git', 'host-run')}. The user can restart with \`--rw PATH\`.
- ${git}${review}
- Allowed hosts at the start: ${abridged(allowedHosts(policy), 20) || 'none'}. All others are refused, with a 403 or a failed lookup.
- For another host, ask the user to run \`${sbx} allow HOST\` in another terminal, then retry. It needs no restart.
- For a package registry, ask for \`${sbx} allow --with npm\` (or pip, cargo, go, maven, github).
`;
}
