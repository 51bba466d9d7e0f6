import { lstat } from '../../host/files.js';
import { expandPath, realPath } from '../../host/paths.js';
import { passesThrough } from '../../host/programs.js';
import type { Mount, Plan } from '../../model/plan.js';
import type { RunRequest } from '../../policy/request.js';
import { pathOnHost } from '../../preset/macos-paths.js';
import { describeMissingPrograms } from '../../software/missing-programs.js';
import type { Software } from '../../software/software.js';
import { checkImageName, DEFAULT_BASE, type InstallData } from './dockerfile.js';
import type { EngineName } from './engine.js';
import { warnOfForeignDependencies } from './foreign-dependencies.js';

/** The root of a plan that runs in a container. `from` is the image's name. */
export interface ImageMount extends Mount {
  from: string;
  /** The agent to add, unless the image has it. */
  agent?: InstallData;
}

/** A container's software is its image's. */
export function findImageSoftware(request: RunRequest, engine: EngineName, writable: string[]): Software {
  const { policy, preset } = request;
  const { image = DEFAULT_BASE } = policy.backend;
  const root: ImageMount = {
    kind: 'read-only',
    role: 'sbx',
    path: '/',
    from: checkImageName(image),
    source: `--backend ${engine}`,
    reason: `the image ${image}${preset ? `, with ${preset.title} added unless it is there` : ''}`,
    replacesHost: true,
    engine,
    agent: preset && installData(preset),
  };
  return {
    mounts: [root, ...agentSettings(request, writable)],
    variables: [],
    files: {},
    shell: '/bin/bash',
    image: root.from,
    warnings: [
      ...(image === DEFAULT_BASE && !request.command ? describeMissingPrograms(preset) : []),
      ...warnOfForeignDependencies(request.project, request.host.sbx),
    ],
  };
}

export function imageMountOf({ mounts }: Plan): ImageMount {
  const root = mounts.find((mount): mount is ImageMount => mount.engine !== undefined);
  if (!root) throw new Error('the plan is not for a container');
  return root;
}

const installData = ({ title, command, testedWith, install, unpack, env }: InstallData): InstallData => ({
  title,
  command,
  testedWith,
  install,
  unpack,
  env,
});

/** Such as an administrator's policy for the agent, which holds in a container too. */
function agentSettings({ preset, host }: RunRequest, writable: string[]): Mount[] {
  return Object.entries(preset?.readOnly ?? {}).flatMap(([given, reason]): Mount[] => {
    const path = expandPath(given, '/', host.home);
    const onHost = pathOnHost(preset ?? {}, path);
    if (!lstat(onHost) || passesThrough(onHost, writable)) return [];
    return [
      {
        kind: 'read-only',
        role: 'agent',
        path,
        from: realPath(onHost),
        source: `preset ${preset?.name}`,
        reason,
      },
    ];
  });
}
