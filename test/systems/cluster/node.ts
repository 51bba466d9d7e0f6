import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { stringify } from 'smol-toml';
import { resolverAddress } from '#testkit/network/addresses.js';
import { poll, startApiServer } from '../../support/api-server.js';
import { enginesFolder } from '../../support/bed-engines.js';
import { assertRan, checkout, write } from '../../support/machine.js';
import { needs, toolBin } from '../../support/tools.js';

const POD_RANGE = '172.31.0.0/24';
const SOCKET = '/run/node/containerd.sock';
const PAUSE_IMAGE = 'registry.test/pause:1';

/** Options for node:test, as from `needs`. It installs what the bed and the node use. */
export function needsNode() {
  const tools = ['kubernetes', 'etcd', 'runc', 'containerd', 'claude'];
  execFileSync(join(checkout, 'scripts/install-test-tools'), tools, { stdio: 'inherit' });
  execFileSync(join(checkout, 'scripts/install-test-engines'), { stdio: 'inherit' });
  if (!existsSync('/sys/fs/cgroup/cgroup.controllers')) return needs(...tools);
  const skip = 'the test node is written for cgroup v1';
  if (process.env.CI === 'true') throw new Error(skip);
  return { skip };
}

const containerdConfig = (folder) => ({
  version: 3,
  root: join(folder, 'containerd'),
  state: '/run/node/state',
  grpc: { address: SOCKET },
  disabled_plugins: ['io.containerd.nri.v1.nri', 'io.containerd.internal.v1.opt'],
  plugins: {
    'io.containerd.cri.v1.images': { pinned_images: { sandbox: PAUSE_IMAGE } },
    'io.containerd.cri.v1.runtime': {
      // Root may lack CAP_SYS_RESOURCE, which lowering the score takes.
      restrict_oom_score_adj: true,
      disable_hugetlb_controller: true,
      cni: { bin_dirs: ['/usr/lib/cni'], conf_dir: join(folder, 'cni') },
    },
  },
});

const KUBELET_CONFIG = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  containerRuntimeEndpoint: `unix://${SOCKET}`,
  // Only the bed's own processes can reach its loopback.
  address: '127.0.0.1',
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: 'AlwaysAllow' },
  protectKernelDefaults: true,
  makeIPTablesUtilChains: false,
  failSwapOn: false,
  oomScoreAdj: 0,
  // There is no registry to pull a collected image from.
  imageGCHighThresholdPercent: 100,
  evictionHard: { 'memory.available': '10Mi' },
  clusterDNS: [resolverAddress],
};

const POD_NETWORK = {
  cniVersion: '1.0.0',
  name: 'pods',
  plugins: [{ type: 'ptp', ipam: { type: 'host-local', subnet: POD_RANGE, routes: [{ dst: '0.0.0.0/0' }] } }],
};

/** A one-node cluster in a container bed, whose pods reach the bed's mock hosts. It gets these images from Docker. */
export async function startNode(bed, images: string[]) {
  const cluster = await startApiServer(bed);
  const { folder, kubeconfig } = cluster;
  const PATH = [...['containerd', 'runc', 'kubernetes'].map(toolBin), bed.env.PATH].join(':');
  const asRoot = async (script, ...args) =>
    assertRan(await bed.run(['bash', '-ec', script, ...args], { root: true, timeout: 400_000 }));
  write(folder, {
    'containerd.toml': stringify(containerdConfig(folder)),
    'kubelet.json': JSON.stringify(KUBELET_CONFIG),
    'cni/pods.conflist': JSON.stringify(POD_NETWORK),
  });
  // Docker has closed forwarding in the bed's network.
  await asRoot(`iptables -P FORWARD ACCEPT; ip -netns outside route add ${POD_RANGE} via ${bed.ownAddress}`);
  const script = join(import.meta.dirname, 'node.sh');
  // The bed removes the cgroups that start with its name.
  cluster.start('kubelet', ['env', `PATH=${PATH}`, script, `${basename(bed.root)}-node`, folder]);
  const alone = { kubeconfig, 'leader-elect': false, 'secure-port': 0 };
  cluster.startComponent('kube-scheduler', alone);
  cluster.startComponent('kube-controller-manager', {
    ...alone,
    controllers: 'job-controller,garbage-collector-controller,node-lifecycle-controller',
  });

  await buildPauseImage(bed);
  await poll(
    async () => (await cluster.tryKubectl(['wait', '--for=condition=Ready', 'node/localhost'])).status === 0,
    () => cluster.logOf('kubelet'),
  );
  const ctr = `${toolBin('containerd')}/ctr --address ${SOCKET} --namespace k8s.io`;
  await asRoot(`docker save "$@" | ${ctr} images import --local -`, 'import', PAUSE_IMAGE, ...images);
  return cluster;
}

async function buildPauseImage(bed) {
  const context = join(bed.root, 'pause');
  mkdirSync(context);
  copyFileSync(join(enginesFolder, 'files/usr/bin/catatonit'), join(context, 'pause'));
  write(context, {
    Dockerfile: 'FROM scratch\nCOPY pause /\nUSER 65535:65535\nENTRYPOINT ["/pause", "-P"]\n',
  });
  assertRan(await bed.run(['docker', 'build', '--quiet', '--tag', PAUSE_IMAGE, context]));
}
