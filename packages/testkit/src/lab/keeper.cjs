// Holds the lab's namespaces open, as root of its user namespace. It opens sockets for the test process, and clears
// up when that process lets go of the channel, by closing or by dying. It is run with node -e.
const { spawn } = require('node:child_process');
const dgram = require('node:dgram');
const fs = require('node:fs');
const net = require('node:net');
const [root, uid] = process.argv.slice(1);

// The kernel shows a process's namespaces only to its own user namespace and to that one's ancestors.
// So, seen from here, this holds for the lab's processes, however deeply nested, and for no others.
function isInLab(pid) {
  try {
    fs.readlinkSync('/proc/' + pid + '/ns/user');
    return !/^State:\s+Z/m.test(fs.readFileSync('/proc/' + pid + '/status', 'utf8'));
  } catch {
    return false;
  }
}
if (isInLab(process.ppid)) throw new Error("this kernel does not tell the lab's processes from others");

function members() {
  return fs
    .readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid && pid !== process.pid && isInLab(pid));
}

function clearUp() {
  const deadline = Date.now() + 5000;
  for (let left = members(); left.length > 0 && Date.now() < deadline; left = members()) {
    for (const pid of left) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {}
    }
  }
  fs.rmSync(root, { recursive: true, force: true, maxRetries: 3 });
}

const openers = {
  listen: (host, port, ready) => net.createServer().listen({ host, port }, ready),
  bind: (host, port, ready) => dgram.createSocket(net.isIPv6(host) ? 'udp6' : 'udp4').bind(port, host, ready),
  // Paused, or a server's greeting would be read here and lost.
  connect: (host, port, ready) => new net.Socket().pause().connect(port, host, ready),
};

process.on('message', ({ id, action, address, port }) => {
  const socket = openers[action](address, port, () => {
    process.send({ id }, socket, () => {
      // Only once this copy is closed does every connection go to the test process.
      if (action !== 'connect') socket.close();
      process.send({ id, done: true });
    });
  });
  socket.on('error', ({ message, code }) => process.send({ id, error: { message, code } }));
});
process.on('exit', clearUp);
for (const event of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(event, () => process.exit());

// All of the ordinary user's commands share one user namespace, as they would on a real machine.
const user = spawn('unshare', ['--map-user=' + uid, '--map-group=' + uid, 'cat'], {
  stdio: ['pipe', 'pipe', 2],
});
user.stdin.write('\n');
user.stdout.once('data', () => process.send({ userPid: user.pid }));
user.on('exit', () => process.exit(1));
