import { FORGE_VARIABLES, type Step, type Volume } from '../../pod/contract.js';
import { HOME } from '../container/layout.js';

const USER_ID = 1000;
const ROOT = '/pod';

/** What tasks must have in common to share a Job, which has one template for all its pods. */
export interface PodNeeds {
  gitSecret: string;
  memoryBytes?: number;
  cpus?: number;
  pids?: number;
}

export interface PodInputs extends PodNeeds {
  image: string;
  keySecret: string;
  configMaps: string[];
  deadlineSeconds?: number;
}

/** No step that holds the forge's token sees what the sandbox wrote, or runs in a folder that it could change. */
const MOUNTS: Record<Step, Partial<Record<Volume, 'ro' | 'rw'>>> = {
  clone: { tasks: 'ro', source: 'rw', work: 'rw', result: 'rw' },
  agent: { tasks: 'ro', source: 'ro', work: 'rw', result: 'rw' },
  publish: { tasks: 'ro', source: 'rw', result: 'rw' },
};

const UNPRIVILEGED = {
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  capabilities: { drop: ['ALL'] },
};

/** No text of the batch file is in here, since Kubernetes expands $(NAME) in commands and variables. */
export function podSpec(inputs: PodInputs): object {
  const containers = [
    forgeContainer('clone', inputs),
    agentContainer(inputs),
    forgeContainer('publish', inputs),
  ];
  const mounted = new Set(containers.flatMap(({ volumeMounts }) => volumeMounts.map(({ name }) => name)));
  const sources = inputs.configMaps.map((name) => ({ configMap: { name } }));
  return {
    restartPolicy: 'Never',
    activeDeadlineSeconds: inputs.deadlineSeconds,
    hostUsers: false,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    securityContext: { runAsNonRoot: true, runAsUser: USER_ID, runAsGroup: USER_ID },
    initContainers: containers.slice(0, -1),
    containers: containers.slice(-1),
    volumes: [...mounted].map((name) =>
      name === 'tasks' ? { name, projected: { sources } } : { name, emptyDir: {} },
    ),
  };
}

interface Container {
  command: string[];
  volumeMounts: { name: string; mountPath: string; readOnly?: boolean }[];
  [field: string]: unknown;
}

function container(step: Step, { image, memoryBytes, cpus }: PodInputs): Container {
  const limits = {
    memory: memoryBytes && `${Math.ceil(memoryBytes / 2 ** 20)}Mi`,
    cpu: cpus && String(cpus),
  };
  return {
    name: step,
    image,
    command: ['sbx', 'pod', step, ROOT],
    workingDir: '/tmp',
    resources: memoryBytes || cpus ? { limits } : undefined,
    terminationMessagePolicy: 'FallbackToLogsOnError',
    volumeMounts: [
      ...Object.entries(MOUNTS[step]).map(([name, mode]) => ({
        name,
        mountPath: `${ROOT}/${name}`,
        readOnly: mode === 'ro' || undefined,
      })),
      { name: `${step}-home`, mountPath: HOME },
      { name: `${step}-tmp`, mountPath: '/tmp' },
    ],
  };
}

const forgeContainer = (step: Step, inputs: PodInputs): Container => ({
  ...container(step, inputs),
  env: Object.entries(FORGE_VARIABLES).map(([key, name]) => ({
    name,
    valueFrom: { secretKeyRef: { name: inputs.gitSecret, key } },
  })),
  securityContext: { ...UNPRIVILEGED, seccompProfile: { type: 'RuntimeDefault' } },
});

function agentContainer(inputs: PodInputs): Container {
  const plain = container('agent', inputs);
  // Pods have no resource for processes. The kernel counts this limit for each user namespace, and so for each pod.
  const limit = inputs.pids ? ['prlimit', `--nproc=${inputs.pids}`] : [];
  return {
    ...plain,
    command: [...limit, ...plain.command],
    envFrom: [{ secretRef: { name: inputs.keySecret } }],
    // It names no seccomp profile: the runtime's forbids namespaces, and Pod Security forbids Unconfined.
    securityContext: { ...UNPRIVILEGED, procMount: 'Unmasked' },
  };
}
