import { BACKEND_NAMES, type BackendName, type BackendOption } from '../model/backend.js';
import type { Host } from '../model/host.js';
import type { Policy } from '../model/policy.js';
import type { Backend } from '../plan/backend.js';
import { flagOf } from '../settings/settings.js';
import { SbxError } from '../text/errors.js';
import type { Backends } from './backends.js';

const [PREFERRED] = BACKEND_NAMES;

const ENGINE_NEEDED = {
  needs: 'a container',
  advice: 'Add --backend docker or --backend podman, or leave it out of your options and config files.',
};

const OPTIONS: Record<BackendOption, { read: (policy: Policy) => unknown; needs: string; advice: string }> = {
  image: { ...ENGINE_NEEDED, read: ({ backend }) => backend.image },
  containerRuntime: { ...ENGINE_NEEDED, read: ({ backend }) => backend.runtime },
  cpus: { ...ENGINE_NEEDED, read: ({ limits }) => limits.cpus },
  nested: {
    read: ({ nested }) => nested || undefined,
    needs: 'bubblewrap',
    advice: "Leave it out, and turn off the browser's own sandbox, as with Chromium's --no-sandbox.",
  },
  rootfs: {
    read: ({ backend }) => backend.rootfs,
    needs: 'bubblewrap',
    advice: 'Leave it out, or import the folder as an image and name that with --image.',
  },
};

export interface BackendChoice {
  backend: Backend;
  /** The preferred back end, when it could not be used and the user named none. */
  inPlaceOf?: Backend;
}

/** The back end for a policy. Throws if it cannot carry out one of the policy's options. */
export async function chooseBackend(
  policy: Policy,
  backends: Backends,
  host: Host,
  writable: string[],
): Promise<BackendChoice> {
  const { name, rootfs } = policy.backend;
  // A root folder never falls back to an engine, which could only refuse it.
  const choice = await findBackend(
    name ?? (rootfs === undefined ? undefined : PREFERRED),
    backends,
    host,
    writable,
  );
  const { options, title } = choice.backend;
  for (const option of Object.keys(OPTIONS) as BackendOption[]) {
    const { read, needs, advice } = OPTIONS[option];
    if (read(policy) === undefined || options.includes(option)) continue;
    throw new SbxError(
      'unsupported',
      `${flagOf(option)} needs ${needs}, and the back end is ${title}. ${advice}`,
    );
  }
  return choice;
}

/** The named back end, or else the first that this machine has. */
export async function findBackend(
  name: BackendName | undefined,
  backends: Backends,
  host: Host,
  writable: string[],
): Promise<BackendChoice> {
  if (name) return { backend: await backends.get(name) };
  const preferred = await backends.get(PREFERRED);
  const obstacles: string[] = [];
  for (const each of BACKEND_NAMES) {
    const backend = await backends.get(each);
    const obstacle = await backend.findObstacle(host, writable);
    if (!obstacle) return backend === preferred ? { backend } : { backend, inPlaceOf: preferred };
    if (backend !== preferred) obstacles.push(obstacle);
  }
  // Its start says how to install it, and a dry run does without it.
  if (process.platform === 'linux') return { backend: preferred };
  throw new SbxError(
    'unsupported',
    [`on ${process.platform}, sbx needs Docker or Podman.`, ...obstacles].join('\n'),
  );
}
