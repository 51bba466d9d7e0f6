import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lstat, readText, replaceFile } from '../host/files.js';
import { askGit } from '../host/git.js';
import type { Host } from '../host/host.js';
import { expandPath } from '../host/paths.js';
import { passesThrough } from '../host/programs.js';
import { INSIDE, type Mount, type Plan } from '../plan/plan.js';
import type { GENERATED_ETC } from '../plan/system.js';
import { withoutCredentials } from '../project/credentials.js';
import { RESOLVER_ADDRESS } from './sandbox.js';

export const insideFolder = (plan: Plan): string => join(plan.runFolder, 'inside');

export const scrubbedName = (plan: Plan, mount: Mount): string => `scrubbed-${plan.mounts.indexOf(mount)}`;

export function writeScrubbed(plan: Plan, mount: Mount): void {
  const text = withoutCredentials(mount.path) ?? readText(mount.path, { follow: false }) ?? '';
  replaceFile(join(insideFolder(plan), scrubbedName(plan, mount)), text, 0o444);
}

/** Writes the files that stand in for the host's own, or that mounts are made from. */
export function writeInsideFiles(plan: Plan, { user, home }: Host, shell: string): void {
  const field = (text: string): string => text.replace(/[:\n]/g, '_');
  const etc: Record<(typeof GENERATED_ETC)[number], string> = {
    passwd: `${field(user.name)}:x:${user.uid}:${user.gid}::${field(home)}:${field(shell)}\nnobody:x:65534:65534::/:/bin/false\n`,
    group: `${field(user.name)}:x:${user.gid}:\nnogroup:x:65534:\n`,
    hosts: '127.0.0.1 localhost sbx\n::1 localhost ip6-localhost\n',
    'resolv.conf': `nameserver ${RESOLVER_ADDRESS}\n`,
    'nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files dns\n',
  };
  const folder = insideFolder(plan);
  mkdirSync(join(folder, 'empty-folder'), { recursive: true });
  for (const [name, text] of Object.entries({ ...etc, empty: '', 'briefing.md': plan.briefing })) {
    writeFileSync(join(folder, name), text);
  }
  for (const mount of plan.mounts) if (mount.kind === 'scrubbed') writeScrubbed(plan, mount);
}

const COPIED_GIT_SETTINGS = '^(user\\.(name|email)|init\\.defaultbranch|core\\.(autocrlf|eol|excludesfile))$';

/** The user's git identity and ignore rules. Helpers, aliases and signing keys stay outside. */
export async function writeGitConfig(plan: Plan, host: Host): Promise<void> {
  const { XDG_CONFIG_HOME = join(host.home, '.config'), GIT_CONFIG_GLOBAL = '' } = host.environment;
  const hasConfig = [
    join(host.home, '.gitconfig'),
    join(XDG_CONFIG_HOME, 'git/config'),
    GIT_CONFIG_GLOBAL,
  ].some(lstat);
  const query = ['config', '--global', '--includes', '-z', '--get-regexp', COPIED_GIT_SETTINGS];
  const listing = hasConfig ? await askGit(host, query, { cwd: plan.project, writable: [plan.project] }) : '';
  const settings = new Map(
    [...(listing ?? '').matchAll(/([^\n\0]+)\n([^\0]*)/g)].map(([, key = '', value = '']) => [key, value]),
  );

  const ignoreFile = expandPath(
    settings.get('core.excludesfile') ?? join(XDG_CONFIG_HOME, 'git/ignore'),
    '/',
    host.home,
  );
  const ignored = passesThrough(ignoreFile, [plan.project]) ? undefined : readText(ignoreFile);
  if (ignored !== undefined) writeFileSync(join(insideFolder(plan), 'gitignore'), ignored);
  // Other users' files appear as nobody's inside, which git would take for a threat.
  settings.set('core.excludesfile', `${INSIDE}/gitignore`).set('safe.directory', '*');
  const lines = [...settings].map(([key, value]) => {
    const [section, name] = key.split('.');
    return `[${section}]\n\t${name} = "${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`;
  });
  // Git servers want Basic credentials, so git is given the placeholder to send that way.
  const helpers = plan.policy.secrets.flatMap(({ name, hosts }) =>
    hosts.map(
      (secretHost) =>
        `[credential "https://${secretHost}"]\n\tusername = x-access-token\n\thelper = "!echo password=$${name} #"\n`,
    ),
  );
  writeFileSync(join(insideFolder(plan), 'gitconfig'), [...lines, ...helpers].join(''));
}
