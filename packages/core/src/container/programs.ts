import { SbxError } from '../errors.js';
import type { Host } from '../host/host.js';
import { lstat } from '../host/files.js';
import { expandPath, realPath } from '../host/paths.js';
import { passesThrough } from '../host/programs.js';
import type { Mount } from '../plan/plan.js';
import type { Programs } from '../plan/programs.js';
import type { Request } from '../plan/request.js';
import { checkImageName, DEFAULT_BASE, type InstallData } from './dockerfile.js';
import { ENGINE_NAMES, findClient, reachEngine, type EngineName } from './engine.js';

/** The root of a plan that runs in a container. `from` is the image's name. */
export interface ImageMount extends Mount {
  from: string;
  engine: EngineName;
  /** The agent to add, unless the image has it. */
  agent?: InstallData;
}

/** The software of a container, or undefined on Linux when no engine was named and none works. */
export async function containerPrograms(request: Request, writable: string[]): Promise<Programs | undefined> {
  const { policy, preset } = request;
  const { name, image = DEFAULT_BASE, rootfs } = policy.backend;
  const engine =
    ENGINE_NAMES.find((each) => each === name) ?? (await firstWorkingEngine(request.host, writable));
  if (!engine) return undefined;
  if (rootfs !== undefined) {
    const advice = 'Leave it out, or import the folder as an image and name that with --image.';
    throw new SbxError('unsupported', `--rootfs needs bubblewrap, and the back end is ${engine}. ${advice}`);
  }
  const root: ImageMount = {
    kind: 'read-only',
    role: 'sbx',
    path: '/',
    from: checkImageName(image),
    source: `--backend ${engine}`,
    reason: `the image ${image}${preset ? `, with ${preset.title} added unless it is there` : ''}`,
    engine,
    agent: preset && installData(preset),
  };
  return {
    mounts: [root, ...agentSettings(request, writable)],
    variables: [],
    files: {},
    shell: '/bin/bash',
    warnings: name
      ? []
      : [`bubblewrap is not available, so this runs in ${engine}. To choose: --backend NAME`],
  };
}

export async function firstWorkingEngine(host: Host, writable: string[]): Promise<EngineName | undefined> {
  const problems: string[] = [];
  for (const name of ENGINE_NAMES) {
    try {
      return (await reachEngine(findClient(name, host, writable))).name;
    } catch (error) {
      if (!(error instanceof SbxError)) throw error;
      problems.push(error.message.replace(/, or choose another --backend/, ''));
    }
  }
  if (process.platform === 'linux') return undefined;
  throw new SbxError(
    'unsupported',
    [`on ${process.platform}, sbx needs Docker or Podman.`, ...problems].join('\n'),
  );
}

const installData = ({ title, command, testedWith, install, unpack, env }: InstallData): InstallData => ({
  ...{ title, command, testedWith },
  ...{ install, unpack, env },
});

/** Such as an administrator's policy for the agent, which holds in a container too. */
function agentSettings({ preset, host }: Request, writable: string[]): Mount[] {
  return Object.entries(preset?.readOnly ?? {}).flatMap(([given, reason]): Mount[] => {
    const path = expandPath(given, '/', host.home);
    if (!lstat(path) || passesThrough(path, writable)) return [];
    return [
      {
        kind: 'read-only',
        role: 'agent',
        path,
        from: realPath(path),
        source: `preset ${preset?.name}`,
        reason,
      },
    ];
  });
}
