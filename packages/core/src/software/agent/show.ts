import { join } from 'node:path';
import { digest } from '../../host/digest.js';
import { stat } from '../../host/files.js';
import type { Host } from '../../model/host.js';
import type { Mount } from '../../model/plan.js';
import type { Variable } from '../../model/policy.js';
import type { Preset } from '../../preset/schema.js';
import type { ToolMounts } from '../tool-mounts.js';
import type { Agent } from './locate.js';
import { isNativeProgram } from './npm-layout.js';

const UNPACKED_INSIDE = '/run/sbx-agent';

/** Where an agent that unpacks itself does so once, for all projects. A new build gets a new folder. */
export function unpackedFolder(agent: Agent, preset: Preset, host: Host): string {
  const stats = agent.command.map((path) => stat(path));
  const build = digest(
    JSON.stringify([agent.command, agent.version, stats.map((each) => [each?.size, each?.mtimeMs])]),
  );
  return join(host.folders.data, 'unpacked', preset.name, build.slice(0, 16));
}

/** A wrapper that only unpacks a program has nothing to do where the install is that program already. */
export const needsUnpacking = ({ command }: Agent, { unpack }: Preset): boolean =>
  unpack !== undefined && !(unpack.program && command.length === 1 && isNativeProgram(command[0] ?? ''));

/** What starts the agent inside. */
export const startCommand = (agent: Agent, preset: Preset): string[] =>
  preset.unpack?.program && needsUnpacking(agent, preset)
    ? [join(UNPACKED_INSIDE, preset.unpack.program)]
    : agent.command;

export function showAgent(
  agent: Agent,
  preset: Preset,
  tools: ToolMounts,
  host: Host,
): { mounts: Mount[]; variables: Variable[] } {
  tools.role = 'agent';
  for (const path of agent.paths) tools.show(path, preset.title);
  for (const program of agent.programs) tools.showProgram(program);
  for (const [path, reason] of Object.entries(preset.readOnly ?? {})) tools.show(path, reason);
  tools.role = 'toolchain';

  const source = `preset ${preset.name}`;
  const variables: Variable[] = agent.passEnv.map((name) => ({
    name,
    source,
    reason: "names the agent's install",
  }));
  if (!preset.unpack || !needsUnpacking(agent, preset)) return { mounts: [], variables };
  const grant = { source, reason: "the agent's unpacked program, shared by all projects" };
  return {
    mounts: [
      {
        ...grant,
        kind: 'read-only',
        role: 'agent',
        path: UNPACKED_INSIDE,
        from: unpackedFolder(agent, preset, host),
      },
    ],
    variables: preset.unpack.program
      ? variables
      : [...variables, { ...grant, name: preset.unpack.variable, value: UNPACKED_INSIDE }],
  };
}
