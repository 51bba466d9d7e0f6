import type { Host } from '../../model/host.js';
import type { Plan } from '../../model/plan.js';
import type { Policy } from '../../model/policy.js';
import { SbxError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import type { Bind } from './binds.js';
import type { Engine } from './engine.js';

/** Docker fills these in from the client's configuration, where they may hold a password. */
export const PROXY_VARIABLES = ['HTTP', 'HTTPS', 'FTP', 'ALL', 'NO'].flatMap((kind) => [
  `${kind}_PROXY`,
  `${kind.toLowerCase()}_proxy`,
]);

const LIMIT_OPTIONS = { memoryBytes: '--memory', cpus: '--cpus', pids: '--pids' } as const;

/** The options of `run` that confine a container. No variable of the sandbox is among them. */
export function confinementArguments(plan: Plan, host: Host, engine: Engine, binds: Bind[]): string[] {
  const { runtime } = plan.policy.backend;
  return [
    ...['--network=none', '--read-only', '--cap-drop=ALL', '--security-opt=no-new-privileges'],
    // SELinux would otherwise need the project's files relabelled.
    ...['--security-opt=label=disable', '--hostname=sbx', '--shm-size=2g', '--no-healthcheck'],
    ...(engine.isPodman
      ? [
          '--http-proxy=false',
          '--read-only-tmpfs=false',
          '--no-hosts',
          '--image-volume=ignore',
          '--systemd=false',
        ]
      : PROXY_VARIABLES.map((name) => `--env=${name}=`)),
    ...userArguments(host, engine),
    ...(runtime ? [`--runtime=${runtime}`] : []),
    ...limitArguments(plan.policy.limits, engine),
    ...plan.mounts
      .filter(({ kind }) => kind === 'scratch')
      .map(({ path, bytes }) => {
        const options = [
          'rw,exec,nosuid,nodev,mode=1777',
          bytes && `size=${bytes}`,
          // Podman would copy in what the image has there, and Docker keeps the image's mode.
          engine.isPodman ? 'notmpcopyup' : `uid=${engine.isRootless ? 0 : host.user.uid}`,
        ];
        return `--tmpfs=${path}:${options.filter(Boolean).join(',')}`;
      }),
    ...binds.map(mountArgument),
  ];
}

function userArguments({ user: { uid, gid } }: Host, { isPodman, isRootless }: Engine): string[] {
  if (isPodman) return [`--user=${uid}:${gid}`, ...(isRootless ? ['--userns=keep-id'] : [])];
  // Rootless Docker maps the user to root, and has no way to keep the id.
  return isRootless ? ['--user=0:0'] : [`--user=${uid}:${gid}`, '--userns=host'];
}

function limitArguments(limits: Policy['limits'], engine: Engine): string[] {
  for (const [limit, option] of Object.entries(LIMIT_OPTIONS) as [keyof typeof limits, string][]) {
    if (limits[limit] === undefined || engine.enforces[limit]) continue;
    const advice =
      'It needs cgroup v2 with that controller delegated to you. Leave it out, or choose another --backend.';
    throw new SbxError('unsupported', `${engine.name} cannot enforce ${option} here. ${advice}`);
  }
  const { memoryBytes, cpus, pids } = limits;
  return [
    ...(memoryBytes ? [`--memory=${memoryBytes}`, `--memory-swap=${memoryBytes}`] : []),
    ...(cpus ? [`--cpus=${cpus}`] : []),
    ...(pids ? [`--pids-limit=${pids}`] : []),
  ];
}

/** Unlike --volume, --mount never makes a missing source. Its value is a line of CSV. */
function mountArgument({ source, path, isWritable }: Bind): string {
  // Engines trim such a name, and would then make and cover another path.
  if (/\r|\s$/.test(path) || /\r|\s$/.test(source)) {
    const problem = `engines cannot mount ${quoted(path)}, whose name has a carriage return or ends in a space`;
    throw new SbxError('unsupported', `${problem}. Rename it, or use --backend bwrap.`);
  }
  const field = (text: string): string => `"${text.replaceAll('"', '""')}"`;
  return `--mount=type=bind,${field(`source=${source}`)},${field(`target=${path}`)}${isWritable ? '' : ',readonly'}`;
}
