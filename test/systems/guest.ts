// A Debian guest under QEMU's software emulation. It has no network device, and its disks are never written.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { assertRan, checkout, read } from '../support/machine.js';
import { toolPrefix } from '../support/tools.js';

const PATIENCE_MS = 600_000;
const MACHINES = {
  amd64: { qemu: 'qemu-system-x86_64', board: 'q35', cpu: 'Nehalem', console: 'ttyS0' },
  arm64: { qemu: 'qemu-system-aarch64', board: 'virt', cpu: 'cortex-a72', console: 'ttyAMA0' },
};

/** The second disk: sbx as npm installs it from its packed packages, and the guest's scripts. */
function makeProductDisk(arch, folder) {
  const npm = (...args) => execFileSync('npm', [...args, '--silent', '--ignore-scripts'], { cwd: checkout });
  npm('pack', '--workspaces', '--pack-destination', folder);
  const tarballs = readdirSync(folder).map((name) => join(folder, name));
  npm('install', '--offline', '--global', '--prefix', join(folder, 'opt/product'), ...tarballs);
  cpSync(join(import.meta.dirname, 'guest'), join(folder, 'opt/guest'), { recursive: true });
  // Debian's Node has no start-up snapshot, which under emulation costs seconds. A self-contained build has one.
  if (arch === 'amd64' && !process.config.variables.node_shared) {
    cpSync(process.execPath, join(folder, 'opt/product/bin/node'));
  }
  const disk = join(folder, 'product');
  execFileSync('/usr/sbin/mke2fs', ['-q', '-t', 'ext4', '-d', join(folder, 'opt'), disk, '512M']);
  return disk;
}

function startQemu(arch, folder) {
  const { qemu, board, cpu, console } = MACHINES[arch];
  const built = toolPrefix(`guest-${arch}`);
  const disks = [join(built, 'disk'), makeProductDisk(arch, folder)];
  const args = [
    ...['-machine', board, '-cpu', cpu, '-accel', 'tcg,tb-size=512', '-m', '2048'],
    ...['-nic', 'none', '-nodefaults', '-display', 'none', '-no-reboot', '-serial', `file:${folder}/console`],
    ...['-kernel', join(built, 'kernel'), '-initrd', join(built, 'initrd')],
    ...['-append', `console=${console} quiet panic=-1 mitigations=off norandmaps cryptomgr.notests`],
    ...disks.flatMap((disk) => ['-drive', `file=${disk},format=raw,if=virtio,snapshot=on,cache=unsafe`]),
    ...['-device', 'virtio-rng-pci', '-device', 'virtio-serial-pci'],
    ...['-chardev', 'stdio,id=jobs,signal=off', '-device', 'virtserialport,chardev=jobs'],
  ];
  // A test that is killed takes its guest with it.
  return spawn('setpriv', ['--pdeathsig', 'KILL', qemu, ...args], { stdio: ['pipe', 'pipe', 'inherit'] });
}

/** Builds the guest if need be, and boots it. Scripts run there with bash, as an ordinary user. */
export async function bootGuest(arch) {
  execFileSync(join(checkout, 'scripts/install-test-guest'), [arch], { stdio: ['ignore', 2, 2] });
  const folder = mkdtempSync(join(tmpdir(), 'sbx-guest-'));
  const qemu = startQemu(arch, folder);
  const ended = once(qemu, 'exit');
  const waiting = new Map();
  createInterface({ input: qemu.stdout }).on('line', (line) => {
    const [id, status, ...texts] = line.split(' ');
    const [stdout, stderr] = texts.map((text) => Buffer.from(text, 'base64').toString());
    waiting.get(Number(id))?.({ status: Number(status), stdout, stderr });
  });
  const answerTo = (id, what) =>
    new Promise((resolve, reject) => {
      waiting.set(id, resolve);
      const fail = (why) => reject(new Error(`${why}: ${what}`));
      setTimeout(fail, PATIENCE_MS, 'the guest took too long').unref();
      void ended.then(() => fail('the guest has ended'));
    });
  const close = async () => {
    qemu.kill('SIGKILL');
    await ended;
    rmSync(folder, { recursive: true });
  };
  await answerTo(0, 'booting').catch(async (error) => {
    error.message += `\n${read(folder, 'console')}`;
    await close();
    throw error;
  });

  const run = (script) => {
    const id = waiting.size;
    qemu.stdin.write(`${id} ${Buffer.from(script).toString('base64')}\n`);
    return answerTo(id, script);
  };
  /** `must` is for a script that must succeed, and gives its output. */
  return { run, must: async (script) => assertRan(await run(`set -e\n${script}`)), close };
}

/** Loads profiles that make the amd64 guest refuse user namespaces as Ubuntu does. */
export const RESTRICT_AS_UBUNTU = 'sudo apparmor_parser --replace /opt/guest/ubuntu.apparmor';
