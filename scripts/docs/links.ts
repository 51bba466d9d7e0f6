/** The section that explains each command, and the options of `run` that it explains. Paths are from `docs/`. */
const SECTIONS: Record<string, string[]> = {
  'agent-setup.md': ['--conversations'],
  'agents.md#finding-the-agent': ['install', '--yes'],
  'agents.md#homes': ['state', '--home'],
  'agents.md#providers': ['--provider'],
  'batch.md': ['batch'],
  'budget.md': ['--max-tokens', '--max-requests'],
  'builds.md#browsers': ['--nested'],
  'builds.md#caches': ['--cache'],
  'builds.md#variables': ['--reveal-var', '--env', '--env-from'],
  'commands.md': ['run', 'shell', 'why', '--yolo', '--timeout', '--dry-run', '--json', '--quiet'],
  'commits.md': ['--git'],
  'configuration.md#trust': ['trust'],
  'containers.md': ['--backend', '--image', '--container-runtime', '--rootfs', '--cpus'],
  'editors.md#a-shell': ['shim'],
  'editors.md#the-acp-filter': ['--acp'],
  'export.md': ['export'],
  'files.md': ['--project', '--ro', '--rw', '--hide', '--reveal'],
  'init.md': ['init'],
  'keys.md': ['--secret', '--no-intercept'],
  'kubernetes.md': ['export kubernetes', 'pod'],
  'logins.md': ['login', 'logout'],
  'network.md#asking-in-place': ['--ask', '--no-ask'],
  'network.md#changing-the-rules-during-a-run': ['allow', 'deny'],
  'network.md#package-registries': ['--with'],
  'network.md#ports': ['--host-port', '--publish'],
  'network.md#programs-that-ignore-the-proxy': ['--no-capture'],
  'network.md#rules': ['--allow', '--deny', '--allow-from', '--allow-private'],
  'network.md#the-filter-alone': ['proxy'],
  'network.md#the-log': ['log'],
  'presets.md': ['preset'],
  'providers.md#choosing-the-model': ['--model'],
  'push.md#gh': ['--gh'],
  'review.md': ['diff', 'apply', 'discard', 'restore', '--review'],
  'running.md': ['ps', 'exec'],
  'systems.md': ['doctor'],
  'systems.md#memory-and-process-limits': ['--memory', '--pids'],
  'undo.md': ['undo'],
};

export const sectionOn = (subject: string): string | undefined =>
  Object.keys(SECTIONS).find((section) => SECTIONS[section]?.includes(subject));

/** The text, as a link if a section explains the subject. */
export function linked(text: string, subject: string): string {
  const section = sectionOn(subject);
  return section ? `[${text}](${section})` : text;
}
