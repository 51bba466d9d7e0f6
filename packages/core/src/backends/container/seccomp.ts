import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { peekJson } from '../../host/read-file.js';
import type { Engine } from './engine.js';

const CLONE_NEWUSER = 0x10000000;
const [EPERM, ENOSYS] = [1, 38];

interface Profile {
  syscalls?: { names: string[] }[];
}

/**
 * Podman's filter, unlike Docker's, allows new user namespaces. This writes a copy that does not, and returns its
 * path. It returns undefined when the filter is out of reach, as in a virtual machine.
 */
export function writeStricterProfile({ seccompProfile }: Engine, folder: string): string | undefined {
  const profile = seccompProfile ? peekJson<Profile>(seccompProfile) : undefined;
  if (!profile?.syscalls) return undefined;
  const names = ['clone', 'unshare'];
  const whenFlagIs = (valueTwo: number) => [
    { index: 0, value: CLONE_NEWUSER, valueTwo, op: 'SCMP_CMP_MASKED_EQ' },
  ];
  const others = profile.syscalls
    .map((rule) => ({ ...rule, names: rule.names.filter((name) => ![...names, 'clone3'].includes(name)) }))
    .filter((rule) => rule.names.length > 0);
  const syscalls = [
    ...others,
    { names, action: 'SCMP_ACT_ALLOW', args: whenFlagIs(0) },
    { names, action: 'SCMP_ACT_ERRNO', errnoRet: EPERM, args: whenFlagIs(CLONE_NEWUSER) },
    // A filter cannot see clone3's flags. After this error, programs use clone.
    { names: ['clone3'], action: 'SCMP_ACT_ERRNO', errnoRet: ENOSYS },
  ];
  const path = join(folder, 'seccomp.json');
  writeFileSync(path, JSON.stringify({ ...profile, syscalls }));
  return path;
}
