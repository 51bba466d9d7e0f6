import { fork, spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { labUser, systemFolders } from '#testkit/lab/system-files.js';
import { ipv4Ranges, ownAddress } from '#testkit/network/addresses.js';

// Docker takes its bridges from 172.16.0.0/12, so no mock host lives there.
const mockRanges = ipv4Ranges.filter((range) => !range.startsWith('172.'));

/** Runs as process 1 of the bed, and holds it open until its standard input ends. */
const setUp = `
  bed=$1 files=$2
  mount -n -t tmpfs -o mode=755 tmpfs /run
  mount -n -t tmpfs tmpfs /dev/shm
  for name in etc usr opt; do
    mkdir -p "$bed/$name" "$bed/.$name" "$files/$name"
    mount -n -t overlay -o "lowerdir=$files/$name:/$name,upperdir=$bed/$name,workdir=$bed/.$name" overlay /$name
  done
  mount -n -t tmpfs -o mode=755 tmpfs /var/lib
  for name in iptables ip6tables; do
    [ -e /usr/sbin/$name ] || ln -s xtables-legacy-multi /usr/sbin/$name
  done

  # Mounted again, so that they show these namespaces.
  mount -n -t sysfs sysfs /sys
  if [ "$(cut -d: -f1 /proc/self/cgroup)" = 0 ]; then
    mount -n -t cgroup2 cgroup2 /sys/fs/cgroup
  else
    mount -n -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
    for name in $(cut -d: -f2 /proc/self/cgroup); do
      mkdir /sys/fs/cgroup/\${name#name=}
      mount -n -t cgroup -o $name cgroup /sys/fs/cgroup/\${name#name=}
    done
  fi

  ip netns add outside
  ip link add uplink type veth peer name downlink netns outside
  ip -batch - <<END
link set lo up
address add ${ownAddress}/30 dev uplink
link set uplink up
route add default via 192.0.2.2
END
  ip -netns outside -batch - <<END
link set lo up
address add 192.0.2.2/30 dev downlink
link set downlink up
${mockRanges.map((range) => `route add local ${range} dev lo`).join('\n')}
END
  mount -n --make-rshared /
  echo ready
  # A shell, unlike Node, reaps the orphans that engines leave.
  cat`;

// The engines' cgroups outlive the namespaces. No test waits for the files to go, which takes seconds.
const holdAndClear = `
  unshare --net --mount --uts --ipc --cgroup --pid --fork --kill-child --mount-proc bash -ec "$0" bed "$1" "$2"
  find /sys/fs/cgroup -depth -type d -path "*/\${1##*/}*" -delete
  exec >&- 2>&-
  rm -rf "$1"`;

/** The lab's `Namespaces`, as real root and with a second network, for the mock hosts, behind a veth. */
export async function createBedNamespaces(root, engineFiles) {
  const env = { PATH: systemFolders.join(':') };
  const holder = spawn('sh', ['-c', holdAndClear, setUp, root, engineFiles], {
    env,
    cwd: '/',
    detached: true,
  });
  let complaints = '';
  holder.stderr.on('data', (text) => (complaints += text));
  const closed = once(holder.stderr, 'end');
  const isReady = await Promise.race([
    once(holder.stdout, 'data').then(() => true),
    closed.then(() => false),
  ]);
  if (!isReady) throw new Error(`The bed could not start.\n${complaints}`);

  const init = childOf(childOf(holder.pid));
  const networks = { host: `/proc/${init}/ns/net`, outside: `/proc/${init}/root/run/netns/outside` };
  const [host, outside] = [socketOpener(networks.host), socketOpener(networks.outside)];
  const isHosts = (address) => /^(127\.|0\.0\.0\.0$|::1?$|172\.)/.test(address) || address === ownAddress;
  const asUser = ['setpriv', `--reuid=${labUser.id}`, `--regid=${labUser.id}`, '--clear-groups'];
  return {
    enter: (argv, { cwd, root: asRoot }) => [
      ...['nsenter', `--target=${init}`, '--net', '--mount', '--uts', '--ipc', '--cgroup', '--pid'],
      ...[...(asRoot ? [] : asUser), 'env', `--chdir=${cwd}`, '--', ...argv],
    ],
    open: (action, address, port) =>
      (action === 'connect' || isHosts(address) ? host : outside).open({ action, address, port }),
    async close() {
      for (const opener of [host, outside]) opener.close();
      holder.stdin.end();
      await closed;
      holder.unref();
    },
  };
}

function childOf(parent) {
  const children = `/proc/${parent}/task/${parent}/children`;
  return Number(readFileSync(children, 'utf8').split(' ')[0]);
}

function socketOpener(network) {
  const child = fork(join(import.meta.dirname, 'bed-sockets.cjs'), {
    execPath: 'nsenter',
    execArgv: [`--net=${network}`, process.execPath],
    env: { PATH: systemFolders.join(':') },
  }).setMaxListeners(0);
  let lastId = 0;
  return {
    close: () => child.connected && child.disconnect(),
    async open(request) {
      const id = ++lastId;
      const replies = on(child, 'message');
      child.send({ id, ...request });
      let socket;
      for await (const [reply, handle] of replies) {
        if (reply.id !== id) continue;
        if (reply.code) throw Object.assign(new Error(`${request.address}: ${reply.code}`), reply);
        socket ??= handle;
        if (reply.done) return socket;
      }
    },
  };
}
