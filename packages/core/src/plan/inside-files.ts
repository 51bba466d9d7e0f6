import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from '../host/files.js';
import { peekText } from '../host/read-file.js';
import type { Host } from '../model/host.js';
import type { Mount, Plan } from '../model/plan.js';
import { RESOLVER_ADDRESS } from '../model/sandbox.js';
import { withoutCredentials } from '../project/credentials.js';
import type { GENERATED_ETC } from '../software/system.js';

export const insideFolder = (plan: Plan): string => join(plan.runFolder, 'inside');

export const scrubbedName = (plan: Plan, mount: Mount): string => `scrubbed-${plan.mounts.indexOf(mount)}`;

/** Among the run's generated files: what a hidden file reads as. */
export const maskFileName = (plan: Plan, mount: Mount): string =>
  mount.shownVariables ? `variables-${plan.mounts.indexOf(mount)}` : 'empty';

function writeScrubbed(plan: Plan, mount: Mount): void {
  const text = withoutCredentials(mount.path) ?? peekText(mount.path, { follow: false }) ?? '';
  replaceFile(join(insideFolder(plan), scrubbedName(plan, mount)), text, 0o444);
}

/** Writes the files that stand in for the host's own, or that mounts are made from. */
export function writeInsideFiles(plan: Plan, { user, home }: Host, shell: string): void {
  const field = (text: string): string => text.replace(/[:\n]/g, '_');
  const etc: Record<(typeof GENERATED_ETC)[number], string> = {
    passwd: `${field(user.name)}:x:${user.uid}:${user.gid}::${field(home)}:${field(shell)}\nnobody:x:65534:65534::/:/bin/false\n`,
    group: `${field(user.name)}:x:${user.gid}:\nnogroup:x:65534:\n`,
    hosts: '127.0.0.1 localhost sbx\n::1 localhost ip6-localhost sbx\n',
    'resolv.conf': `nameserver ${RESOLVER_ADDRESS}\n`,
    // Different in each run. A hash would load node:crypto, which costs a start 5 ms.
    'machine-id': `${Buffer.from(plan.id).toString('hex').slice(-32)}\n`,
    'nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files dns\n',
    // Filled in while the sandbox is built. A container needs the file before that.
    gitconfig: '',
  };
  const folder = insideFolder(plan);
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries({ ...etc, empty: '', 'briefing.md': plan.briefing })) {
    writeFileSync(join(folder, name), text);
  }
  for (const mount of plan.mounts) if (mount.kind === 'scrubbed') writeScrubbed(plan, mount);
}
