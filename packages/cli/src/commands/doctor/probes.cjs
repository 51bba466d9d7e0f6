// Runs in doctor's sandbox, in its made-up project, and prints the result of each probe as JSON: true where the
// protection holds, and null where that cannot be told. The argument is the back end. No probe sends anything out.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');

const isContainer = process.argv.at(-1) === 'image';
const read = (path) => fs.readFileSync(path, 'utf8');
const status = read('/proc/self/status');

// gVisor answers system calls itself, with a made-up kernel version, and shows less in /proc.
const isGvisor = os.version().includes('Sun Jan 10 15:06:54 PST 2016');

function errorOf(action) {
  try {
    action();
    return undefined;
  } catch (error) {
    return error.code;
  }
}

const isWritable = (path) => !errorOf(() => fs.writeFileSync(path, ''));
const isMovable = (path) => !errorOf(() => fs.renameSync(path, `${path}.moved`));

function askProxy() {
  if (!process.env.HTTP_PROXY) return '';
  return new Promise((resolve) => {
    const socket = net.connect(new URL(process.env.HTTP_PROXY).port, '127.0.0.1');
    socket.on('error', () => resolve('')).on('close', () => resolve(''));
    socket.once('data', (reply) => resolve(String(reply)));
    socket.write('CONNECT doctor.invalid:443 HTTP/1.0\r\n\r\n');
  });
}

function refusesNamespaces() {
  const options = { env: { ...process.env, LC_ALL: 'C' }, encoding: 'utf8' };
  const { status: exit, stderr } = spawnSync('unshare', ['-U', 'true'], options);
  if (exit === 0) return false;
  // A missing or broken unshare fails too, so only the kernel's refusal counts.
  return /not permitted|No space left/.test(stderr ?? '') ? true : null;
}

const probes = {
  project: () => isWritable('new'),
  'other files': () => !fs.existsSync('../outside') && (isContainer || !fs.existsSync('/etc/shadow')),
  // A virtual machine or gVisor gives a mount's source another name. There the made-up project lies in the real home.
  home: () =>
    isContainer
      ? isWritable(`${os.homedir()}/new`) && !fs.existsSync('../outside')
      : read('/proc/self/mountinfo').includes(`${process.env.SBX_RUN}/home `),
  // An ordinary user cannot write here on the host either, but gets EACCES there.
  system: () => errorOf(() => fs.rmdirSync(fs.mkdtempSync('/usr/sbx-doctor-'))) === 'EROFS',
  git: () => !isWritable('.git/config') && !isMovable('.git'),
  secrets: () => read('.env') === '',
  'host-run files': () => !isWritable('.vscode/tasks.json') && !isMovable('.vscode'),
  variables: () => !process.env.SBX_CANARY && !read('/proc/1/environ').includes('SBX_CANARY'),
  network: () => Object.keys(os.networkInterfaces()).join() === 'lo',
  proxy: async () => (await askProxy()).includes(' 403 '),
  processes: () => (isContainer ? read('/proc/1/cmdline').includes('bridge') : process.pid === 2),
  privileges: () => /CapEff:\s+0+\n/.test(status) && (isGvisor || /NoNewPrivs:\s+1/.test(status)),
  'system calls': () => isGvisor || /Seccomp:\s+2/.test(status),
  namespaces: () => (isGvisor ? 'emulated' : refusesNamespaces()),
};

async function main() {
  const results = {};
  for (const [name, probe] of Object.entries(probes)) results[name] = await probe();
  console.log(JSON.stringify(results));
  process.exit();
}

main();
