import { existsSync, readFileSync } from 'node:fs';
import { attempt } from '../../text/errors.js';

/** The only bubblewrap that AppArmor's profile covers. */
export const PROFILED_BUBBLEWRAP = '/usr/bin/bwrap';

const RESTRICTION = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

/** Ubuntu's rule: a program that makes a user namespace has no capabilities there, unless a profile gives them. */
export const appArmorRestricts = (): boolean =>
  existsSync(RESTRICTION) && attempt(() => readFileSync(RESTRICTION, 'utf8')) === '1\n';

/** Whether a process is under the part of bubblewrap's profile that denies every capability. */
export const isDeniedCapabilities = (pid: number): boolean =>
  attempt(() => readFileSync(`/proc/${pid}/attr/current`, 'latin1'))?.includes('unpriv_bwrap') ?? false;
