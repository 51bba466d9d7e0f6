import { readFileSync } from 'node:fs';
import { installAdvice } from '../../host/bubblewrap.js';
import { lstat } from '../../host/files.js';
import { attempt, SbxError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';

/** Settings of the system that explain why a sandbox did not start. */
export interface SystemFacts {
  appArmorRestricts: boolean;
  /** The sysctl that turns user namespaces off, if one does, with the value that turns them on. */
  namespacesOff?: string;
  inContainer: boolean;
  inSbx: boolean;
}

function readSystemFacts(): SystemFacts {
  const sysctl = (name: string): string | undefined =>
    attempt(() => readFileSync(`/proc/sys/${name.replaceAll('.', '/')}`, 'utf8').trim());
  const switches = ['kernel.unprivileged_userns_clone=1', 'user.max_user_namespaces=15000'];
  return {
    appArmorRestricts: sysctl('kernel.apparmor_restrict_unprivileged_userns') === '1',
    namespacesOff: switches.find((setting) => sysctl(setting.split('=')[0] ?? '') === '0'),
    inContainer: ['/.dockerenv', '/run/.containerenv'].some((path) => lstat(path)),
    inSbx: lstat('/run/sbx/briefing.md') !== undefined,
  };
}

const APPARMOR = `AppArmor limits user namespaces (Ubuntu 23.10 and later). Load its profile for bubblewrap:
  sudo apt-get install apparmor-profiles
  sudo ln -s /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict
The profile covers /usr/bin/bwrap only, and not another that SBX_BWRAP names.
Or lift the limit for all programs: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`;

const CONTAINER = `A container keeps bubblewrap from making namespaces or a fresh /proc. Start the container with:
  --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined
For Podman: --security-opt unmask=ALL`;

const POLICY = `A security policy (AppArmor, SELinux or a system call filter) or a chroot forbids user namespaces here.
To see which: sudo dmesg | grep -i -e apparmor -e avc
Allow them for bubblewrap in that policy, or use --backend docker or --backend podman.`;

function causeOf(output: string, facts: SystemFacts): string {
  const isAboutNamespaces = /namespace|uid map|RTM_NEW|Operation not permitted|Permission denied/i.test(
    output,
  );
  if (facts.inSbx) return 'This is already an sbx sandbox, and those do not nest. Run sbx outside it.';
  if (/Unknown option/.test(output)) {
    return `bubblewrap is too old; sbx needs 0.4 or later. ${installAdvice('bubblewrap')}`;
  }
  if (/mount proc/i.test(output)) return CONTAINER;
  if (/RTM_NEWADDR|uid map/.test(output) && !facts.inContainer) return APPARMOR;
  if (!isAboutNamespaces) return 'Check the paths that it names, then try again.';
  if (facts.namespacesOff) {
    return `User namespaces are off. To turn them on: sudo sysctl ${facts.namespacesOff}`;
  }
  if (facts.inContainer) return CONTAINER;
  if (facts.appArmorRestricts) return APPARMOR;
  if (!/namespace/i.test(output)) return 'Check that you may read the paths that it names.';
  // The kernel answers ENOSPC when a limit on namespaces is reached, and EPERM or EACCES when a policy refuses.
  if (/ENOSPC|No space left/.test(output)) {
    return 'User namespaces are off or used up. To allow more: sudo sysctl user.max_user_namespaces=15000';
  }
  return POLICY;
}

/** Turns what bubblewrap printed into the likely cause and its fix. */
export function diagnose(output: string, facts: SystemFacts = readSystemFacts()): SbxError {
  const said = printable(output.trim().split('\n')[0] || 'bubblewrap ended with no message').slice(0, 500);
  return new SbxError('setup-failed', `the sandbox did not start (${said}).\n${causeOf(output, facts)}`);
}
