import { readlinkSync } from 'node:fs';
import { listFolder, lstat } from '../host/files.js';
import { realPath } from '../host/paths.js';
import { isWithin } from '../model/paths.js';
import { INSIDE, type Mount } from '../model/plan.js';

export const PROGRAM_FOLDERS = [
  '/usr',
  '/bin',
  '/sbin',
  '/lib',
  '/lib32',
  '/lib64',
  '/libx32',
  '/nix/store',
  '/gnu/store',
];

// An allowlist, since root can read every secret in /etc. /etc/profile is left out because it resets PATH.
const ETC_NAMES =
  /^(alternatives|ld\.so\.cache|ld-musl.*|localtime|timezone|debian_version|lsb-release|chromium\.d|papersize|ImageMagick-\d|os-release|manpath\.config|man_db\.conf|protocols|services|mime\.types|terminfo|inputrc|fonts|ca-certificates|crypto-policies|java.*|python3[\d.]*|perl|R)$/;
const ETC_PATHS: Record<string, string[]> = {
  ssl: ['certs', 'cert.pem', 'ca-bundle.pem', 'openssl.cnf'],
  pki: ['ca-trust', 'java', 'tls/certs', 'tls/cert.pem', 'tls/openssl.cnf'],
  static: ['ssl/certs'],
  maven: ['m2.conf', 'logging'],
};

/** Files of /etc that the sandbox gets its own version of. */
export const GENERATED_ETC = [
  'passwd',
  'group',
  'hosts',
  'resolv.conf',
  'nsswitch.conf',
  'machine-id',
  'gitconfig',
] as const;

const GIBIBYTE = 2 ** 30;
const SCRATCH_BYTES = { '/tmp': 8 * GIBIBYTE, '/var/tmp': 2 * GIBIBYTE, '/run': GIBIBYTE / 16 };

const system = { role: 'system', source: 'sbx' } as const;

/** The paths in a root's /etc that are shown. */
export function settingsIn(root: string): string[] {
  const etc = listFolder(`${root}/etc`).flatMap((name) => {
    if (ETC_NAMES.test(name)) return [name];
    const paths = Object.hasOwn(ETC_PATHS, name) ? ETC_PATHS[name] : undefined;
    return paths?.map((path) => `${name}/${path}`) ?? [];
  });
  return [...etc.map((name) => `/etc/${name}`), '/var/lib/ca-certificates'];
}

export function systemMounts(): Mount[] {
  return [
    ...[...PROGRAM_FOLDERS, '/run/current-system'].flatMap((path) => show(path, 'programs and libraries')),
    ...settingsIn('').flatMap((path) => show(path, 'settings')),
    {
      ...system,
      kind: 'link',
      path: '/etc/mtab',
      from: '/proc/self/mounts',
      reason: "the sandbox's own mounts",
    },
    ...listHardwareFacts().flatMap((path) => show(path, 'processors and memory')),
  ];
}

/** What runtimes and `lscpu` read of /sys. The rest holds serial numbers and network addresses. */
function listHardwareFacts(): string[] {
  const cpu = '/sys/devices/system/cpu';
  // Root can read the processor's serial number, where it has one.
  const showsSerial = process.getuid?.() === 0 && lstat(`${cpu}/cpu0/topology/ppin`);
  return showsSerial
    ? ['online', 'possible', 'present'].map((name) => `${cpu}/${name}`)
    : [cpu, '/sys/devices/system/node'];
}

function show(path: string, reason: string): Mount[] {
  const stats = lstat(path);
  if (!stats) return [];
  if (!stats.isSymbolicLink()) return [{ ...system, kind: 'read-only', path, reason }];
  const real = realPath(path);
  if (!lstat(real) || real === path) return [];
  const leadsToShown = PROGRAM_FOLDERS.some((folder) => isWithin(real, folder));
  if (!leadsToShown) return [{ ...system, kind: 'read-only', path, from: real, reason }];
  return [
    { ...system, kind: 'link', path, from: path.startsWith('/etc/') ? real : readlinkSync(path), reason },
  ];
}

/** What every sandbox has of its own, whichever system folders it runs on. */
export function privateMounts(runFolder: string): Mount[] {
  const own = { role: 'sbx', source: 'sbx' } as const;
  return [
    ...Object.entries(SCRATCH_BYTES).map(([path, bytes]): Mount => ({
      ...own,
      kind: 'scratch',
      path,
      bytes,
      reason: 'fresh',
    })),
    {
      ...own,
      kind: 'read-only',
      path: INSIDE,
      from: `${runFolder}/inside`,
      reason: "this run's generated files",
    },
    ...GENERATED_ETC.map((name): Mount => ({
      ...system,
      kind: 'link',
      path: `/etc/${name}`,
      from: `${INSIDE}/${name}`,
      reason: 'generated',
    })),
  ];
}
