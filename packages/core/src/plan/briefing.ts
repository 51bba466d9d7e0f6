import { isWithin, pathBelow } from '../model/paths.js';
import type { Mount } from '../model/plan.js';
import type { Policy } from '../model/policy.js';
import { hostOfRule } from '../policy/provider-access.js';
import { abridged, printable } from '../text/printable.js';

export function allowedHosts({ network, hostPorts }: Policy): string[] {
  const denied = new Set(network.deny.map(({ rule }) => rule));
  const hosts = network.allow.map(({ rule }) => hostOfRule(rule)).filter((host) => !denied.has(host));
  return [...new Set(hosts), ...hostPorts.map(({ port }) => `localhost:${port}`)];
}

/** Ports, paths, caches and variables: what is there, and the option for more. */
function describeSurroundings(policy: Policy, mounts: Mount[], project: string): string {
  const list = (items: (string | number)[]): string =>
    abridged([...new Set(items.map(String))], 20) || 'none';
  const paths = mounts
    .filter(({ role, kind, path }) => role === 'grant' && kind !== 'link' && !isWithin(path, project))
    .map(({ path, kind }) => `${JSON.stringify(printable(path))} (${kind})`);
  const caches = policy.caches.filter(({ name }) =>
    mounts.some(({ source }) => source === `--cache ${name}`),
  );
  return `- localhost is the sandbox's own. Ports of the user's machine that you can reach: ${list(policy.hostPorts.map(({ port }) => port))} (\`--host-port PORT\`). Your ports that the user can open: ${list(policy.published.map(({ port }) => port))} (\`--publish PORT\`).
- Shared paths outside the project: ${list(paths)} (\`--ro PATH\`, \`--rw PATH\`). What you write anywhere else, ~ and /tmp included, does not appear on the user's machine.
- The user's package caches that work offline here: ${list(caches.map(({ name }) => name))} (\`--cache NAME\`).
- Variables that hidden .env files still show: ${list(policy.revealVariables.map(({ pattern }) => pattern))} (\`--reveal-var GLOB\`). A build can succeed without the others and be wrong. Most of the user's shell variables are not set (\`--env NAME\`).
${policy.nested ? '' : "- A browser's own sandbox cannot start unless the user restarts with `--nested`.\n"}`;
}

/** Tells the agent what it will run into, so that it asks the user and does not fight the sandbox. */
export function writeBriefing(policy: Policy, mounts: Mount[], project: string, sbx: string): string {
  const list = (...roles: Mount['role'][]): string => {
    const paths = mounts.filter(({ role, path }) => roles.includes(role) && isWithin(path, project));
    // File names come from the project, so they are quoted and cannot pass for instructions.
    const names = paths.map(({ path }) => JSON.stringify(printable(pathBelow(project, path)).slice(0, 120)));
    return abridged(names, 20) || 'none';
  };
  const git =
    policy.git !== 'read-only'
      ? 'Git works as usual, and the user sees your commits at once. Do not add submodules or commit hidden files. A checkout leaves read-only files as they are.'
      : 'Git status, diff and log work. To let you commit, the user can restart with `--git commit`.';
  const push =
    policy.git === 'push'
      ? '\n- You can fetch, and push your starting branch and new branches, by the name of the remote. Not the default branch, tags or deletions; force only over your own commits.'
      : '';
  const review = policy.review
    ? '\n- Your changes to the project are held until the user applies them. If renaming a folder fails with EXDEV, use `mv`.'
    : '';
  return `# Sandbox

You run inside the sbx sandbox. Only the project folder is shared with the user's machine.
These limits are deliberate. Do not try to get around them; tell the user what you need.

- Hidden, and read as empty: ${list('secret')}. The user can restart with \`--reveal PATH\`.
- Read-only: ${policy.git !== 'read-only' ? list('host-run') : list('git', 'host-run')}. The user can restart with \`--rw PATH\`.
- ${git}${push}${review}
- Allowed hosts at the start: ${abridged(allowedHosts(policy), 20) || 'none'}. All others are refused, with a 403 or a failed lookup.
- For another host, ask the user to run \`${sbx} allow HOST\` in another terminal, then retry. It needs no restart.
- The same command takes \`--ro PATH\` and \`--rw PATH\` (not in a container), \`--publish PORT\` and \`--host-port PORT\`.
- For a package registry, ask for \`${sbx} allow --with npm\` (or pip, cargo, go, maven, github).
${describeSurroundings(policy, mounts, project)}`;
}
