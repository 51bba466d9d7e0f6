import { randomUUID } from 'node:crypto';
import { openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { assertRan, read, write } from './machine.js';
import { toolBin } from './tools.js';

const ETCD = 'http://127.0.0.1:2379';

/** Like `eventually`, for checks that start a program and for things that take minutes. */
export async function poll(check, describe: () => unknown, seconds = 240) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(1000)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`never happened: ${await describe()}`);
}

/** Starts etcd and a Kubernetes API server on the loopback of a lab or bed. They end with it. */
export async function startApiServer(lab) {
  const folder = join(lab.root, 'cluster');
  const at = (name) => join(folder, name);
  const token = randomUUID();
  const server = { server: 'https://127.0.0.1:6443', 'certificate-authority': at('api.pem') };
  write(folder, {
    'tokens.csv': `${token},admin,1,system:masters\n`,
    kubeconfig: JSON.stringify({
      'current-context': 'lab',
      contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'admin' } }],
      clusters: [{ name: 'lab', cluster: server }],
      users: [{ name: 'admin', user: { token } }],
    }),
  });
  const asRoot = {
    root: true,
    env: { HOME: folder, KUBECONFIG: at('kubeconfig'), XDG_RUNTIME_DIR: undefined },
  };
  const start = (name, argv) => {
    const log = openSync(at(`${name}.log`), 'a');
    return lab.spawn(argv, { ...asRoot, stdio: ['ignore', log, log] });
  };
  const startComponent = (name, flags) => {
    const words = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    return start(name, [join(toolBin(name === 'etcd' ? name : 'kubernetes'), name), ...words]);
  };
  const tryKubectl = (args, input?) =>
    lab.run([join(toolBin('kubernetes'), 'kubectl'), ...args], { ...asRoot, input, timeout: 120_000 });
  const kubectl = async (args, input?) => assertRan(await tryKubectl(args, input));
  const logOf = (name) => read(at(`${name}.log`)).slice(-4000);

  const request =
    'openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=api -addext subjectAltName=IP:127.0.0.1';
  assertRan(await lab.run([...request.split(' '), '-keyout', at('api.key'), '-out', at('api.pem')], asRoot));
  startComponent('etcd', {
    'data-dir': at('etcd'),
    'listen-client-urls': ETCD,
    'advertise-client-urls': ETCD,
  });
  startComponent('kube-apiserver', {
    'etcd-servers': ETCD,
    'bind-address': '127.0.0.1',
    'advertise-address': lab.ownAddress,
    'tls-cert-file': at('api.pem'),
    'tls-private-key-file': at('api.key'),
    'token-auth-file': at('tokens.csv'),
    'service-cluster-ip-range': '172.30.0.0/24',
    'service-account-issuer': 'https://cluster.test',
    'service-account-key-file': at('api.pem'),
    'service-account-signing-key-file': at('api.key'),
    'kubelet-preferred-address-types': 'Hostname',
  });
  await poll(
    async () => (await tryKubectl(['get', '--raw', '/readyz'])).status === 0,
    () => logOf('kube-apiserver'),
  );

  /** Makes a namespace that enforces a Pod Security level, with the account that a pod needs. */
  const addNamespace = (name, level) => {
    const labels = { 'pod-security.kubernetes.io/enforce': level };
    const items = [
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } },
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace: name } },
    ];
    return kubectl(['create', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  };
  return {
    folder,
    kubeconfig: at('kubeconfig'),
    kubectl,
    tryKubectl,
    addNamespace,
    start,
    startComponent,
    logOf,
  };
}
