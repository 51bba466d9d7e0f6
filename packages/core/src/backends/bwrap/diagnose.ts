import { installAdvice } from '../../host/bubblewrap.js';
import { SbxError } from '../../text/errors.js';
import { printable, quoted } from '../../text/printable.js';
import { PROFILED_BUBBLEWRAP } from './apparmor.js';
import { APPARMOR_PROFILE, readSystemFacts, type SystemFacts } from './system-facts.js';

const CONTAINER = `A container keeps bubblewrap from making namespaces or a fresh /proc. Start the container with:
  --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined
For Podman: --security-opt unmask=ALL`;

const POD = `This pod keeps bubblewrap from making namespaces or a fresh /proc. It needs:
  in the pod's spec: hostUsers: false
  in the container's securityContext: procMount: Unmasked
  a seccompProfile other than RuntimeDefault, which forbids namespaces
  on a node with AppArmor, an appArmorProfile that allows mounts, such as Unconfined`;

const GVISOR = `This is gVisor, which lacks parts of the namespaces that sbx needs.
Run sbx under another runtime, such as runc: leave out --runtime, or a pod's runtimeClassName.`;

const POLICY = `A security policy (AppArmor, SELinux or a system call filter) or a chroot forbids user namespaces here.
To see which: sudo dmesg | grep -i -e apparmor -e avc
Allow them for bubblewrap in that policy, or use --backend docker or --backend podman.`;

/** Never a profile for another path: any program of the user's could then take that path, and the profile with it. */
function adviseOnAppArmor({ bubblewrap, hasProfiledBubblewrap, hasProfileFile }: SystemFacts): string {
  const isCovered = bubblewrap === PROFILED_BUBBLEWRAP;
  const packages = [
    ...(hasProfiledBubblewrap ? [] : ['bubblewrap']),
    ...(hasProfileFile ? [] : ['apparmor-profiles']),
  ];
  const steps = [
    packages.length > 0 && `sudo apt-get install -y ${packages.join(' ')}`,
    !hasProfileFile && 'sudo ln -s /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/',
    `sudo apparmor_parser -r ${APPARMOR_PROFILE}`,
    !isCovered && `export SBX_BWRAP=${PROFILED_BUBBLEWRAP}`,
  ];
  return [
    'AppArmor limits user namespaces, as on Ubuntu 24.04 and later.',
    isCovered
      ? 'To load its profile for bubblewrap:'
      : `Its profile covers only the system's bubblewrap, and sbx is using ${quoted(bubblewrap)}. To change over:`,
    `  ${steps.filter(Boolean).join(' && ')}`,
    'Or lift the limit for all programs, with the sysctl kernel.apparmor_restrict_unprivileged_userns=0.',
  ].join('\n');
}

function adviseOnEnclosure({ inPod, inContainer }: SystemFacts): string | undefined {
  if (inPod) return POD;
  return inContainer ? CONTAINER : undefined;
}

/** The likely cause of what bubblewrap, nsenter or ip printed, and its fix. */
export function causeOf(output: string, facts: SystemFacts): string {
  const isAboutNamespaces = /namespace|uid map|RTM_NEW|Operation not permitted|Permission denied/i.test(
    output,
  );
  const enclosure = adviseOnEnclosure(facts);
  if (facts.inSbx) return 'This is already an sbx sandbox, and those do not nest. Run sbx outside it.';
  if (/Unknown option/.test(output)) {
    return `bubblewrap is too old; sbx needs 0.4 or later. ${installAdvice('bubblewrap')}`;
  }
  if (facts.underGvisor) return GVISOR;
  if (!output.trim()) return 'It may have been killed, as when memory runs out. Try again.';
  if (/mount proc/i.test(output)) return enclosure ?? CONTAINER;
  if (/RTM_NEWADDR|uid map/.test(output)) return enclosure ?? adviseOnAppArmor(facts);
  if (!isAboutNamespaces) return 'Check the paths that it names, then try again.';
  if (facts.namespacesOff) {
    const where = facts.inPod ? ', on the node' : '';
    return `User namespaces are off. To turn them on${where}: sudo sysctl ${facts.namespacesOff}`;
  }
  if (enclosure) return enclosure;
  if (!/namespace/i.test(output)) return 'Check that you may read the paths that it names.';
  // The kernel answers ENOSPC when a limit on namespaces is reached, and AppArmor answers EACCES.
  if (/ENOSPC|No space left/.test(output)) {
    return 'User namespaces are off or used up. To allow more: sudo sysctl user.max_user_namespaces=15000';
  }
  const isAppArmor = facts.appArmorRestricts || (facts.hasAppArmor && /Permission denied/.test(output));
  return isAppArmor ? adviseOnAppArmor(facts) : POLICY;
}

/** The error for a start in which the bubblewrap at that path printed `output`. */
export function diagnose(output: string, bubblewrap: string): SbxError {
  const said = printable(output.trim().split('\n')[0] || 'bubblewrap ended with no message').slice(0, 500);
  const cause = causeOf(output, readSystemFacts(bubblewrap));
  return new SbxError('setup-failed', `the sandbox did not start (${said}).\n${cause}`);
}
