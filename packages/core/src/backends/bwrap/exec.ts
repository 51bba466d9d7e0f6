import { readlinkSync } from 'node:fs';
import { inlineFile } from '../../host/inline.js';
import { startRelayed } from '../../host/relayed-command.js';
import { variablesFor, type ExecRequest, type ExecStreams, type Execution } from '../../model/exec.js';
import type { SandboxSpec } from '../../model/sandbox.js';
import type { LimitGroups } from './cgroups.js';
import { seccompFilter } from './seccomp.js';
import { describeMissingCommand } from './spawn.js';
import { SYSTEM_CALLS } from './system-calls.js';

const CONFINE = inlineFile('./confine.pl', import.meta.url);
const START_SCRIPT = inlineFile('./exec-command.sh', import.meta.url);

export interface ExecTarget {
  spec: SandboxSpec;
  init: number;
  groups?: LimitGroups;
}

/** Resolves once the command is a process of the sandbox. */
export function execInSandbox(
  request: ExecRequest,
  streams: ExecStreams,
  { spec, init, groups }: ExecTarget,
): Promise<Execution> {
  const { command, cwd, terminal } = request;
  const missing = describeMissingCommand(command);
  const settings = {
    ...SYSTEM_CALLS[process.arch],
    filter: seccompFilter(process.arch, spec.plan.policy.nested).toString('hex'),
    init,
    pidNamespace: readlinkSync(`/proc/${init}/ns/pid`),
    cgroup: groups?.folders ?? [],
    moveCommand: groups?.moveCommand ?? [],
  };
  return startRelayed(
    {
      words: ['/bin/sh', '-c', START_SCRIPT, 'sbx', missing, cwd, ...command],
      variables: variablesFor(request, spec.variables),
      terminal,
      ptmx: `/proc/${init}/root/dev/pts/ptmx`,
      confinement: { program: CONFINE, settings },
    },
    streams,
  );
}
