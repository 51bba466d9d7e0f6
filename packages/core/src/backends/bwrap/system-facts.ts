import { readFileSync } from 'node:fs';
import { version } from 'node:os';
import { lstat } from '../../host/files.js';
import { isProgram } from '../../host/programs.js';
import { attempt } from '../../text/errors.js';
import { appArmorRestricts, PROFILED_BUBBLEWRAP } from './apparmor.js';

export const APPARMOR_PROFILE = '/etc/apparmor.d/bwrap-userns-restrict';

/** Settings of the system that explain why a sandbox did not start. */
export interface SystemFacts {
  /** The path of the bubblewrap in use. */
  bubblewrap: string;
  hasProfiledBubblewrap: boolean;
  hasAppArmor: boolean;
  appArmorRestricts: boolean;
  /** Ubuntu installs the profile from 25.04 on. Before that, it is among the extras of another package. */
  hasProfileFile: boolean;
  /** The sysctl that turns user namespaces off, if one does, with the value that turns them on. */
  namespacesOff?: string;
  inContainer: boolean;
  inPod: boolean;
  underGvisor: boolean;
  inSbx: boolean;
}

const readSetting = (path: string): string | undefined => attempt(() => readFileSync(path, 'utf8').trim());

/** The kubelet sets this variable in every container, even with no service links and no service account. */
export const isInPod = (): boolean => Boolean(process.env.KUBERNETES_SERVICE_HOST);

export function readSystemFacts(bubblewrap: string): SystemFacts {
  const isOff = (setting: string): boolean =>
    readSetting(`/proc/sys/${setting.replace(/=.*/, '').replaceAll('.', '/')}`) === '0';
  return {
    bubblewrap,
    hasProfiledBubblewrap: isProgram(PROFILED_BUBBLEWRAP),
    hasAppArmor: readSetting('/sys/module/apparmor/parameters/enabled') === 'Y',
    appArmorRestricts: appArmorRestricts(),
    hasProfileFile: lstat(APPARMOR_PROFILE) !== undefined,
    namespacesOff: ['kernel.unprivileged_userns_clone=1', 'user.max_user_namespaces=15000'].find(isOff),
    inContainer: ['/.dockerenv', '/run/.containerenv'].some((path) => lstat(path)),
    inPod: isInPod(),
    // Every release of gVisor gives this as its kernel's build.
    underGvisor: version() === '#1 SMP Sun Jan 10 15:06:54 PST 2016',
    inSbx: lstat('/run/sbx/briefing.md') !== undefined,
  };
}
