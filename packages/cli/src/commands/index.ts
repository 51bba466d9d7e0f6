import type { Command } from 'commander';

type Define = (program: Command) => void;

/** The commands besides `run` and `shell`, under their headings in the help. */
const GROUPS: Record<string, Record<string, () => Promise<Define>>> = {
  'While it runs:': {
    ps: async () => (await import('./ps.js')).definePs,
    allow: async () => (await import('./allow/index.js')).defineAllow,
    deny: async () => (await import('./allow/index.js')).defineDeny,
    exec: async () => (await import('./exec.js')).defineExec,
    log: async () => (await import('./log/index.js')).defineLog,
    why: async () => (await import('./why.js')).defineWhy,
  },
  'After a run:': {
    undo: async () => (await import('./undo.js')).defineUndo,
  },
  'After a run with --review:': {
    diff: async () => (await import('./review/diff.js')).defineDiff,
    apply: async () => (await import('./review/apply.js')).defineApply,
    discard: async () => (await import('./review/discard.js')).defineDiscard,
    restore: async () => (await import('./review/restore.js')).defineRestore,
  },
  'Set up:': {
    init: async () => (await import('./init.js')).defineInit,
    doctor: async () => (await import('./doctor/index.js')).defineDoctor,
    install: async () => (await import('./install.js')).defineInstall,
    login: async () => (await import('./login.js')).defineLogin,
    logout: async () => (await import('./logout.js')).defineLogout,
    shim: async () => (await import('./shim.js')).defineShim,
    trust: async () => (await import('./trust.js')).defineTrust,
    state: async () => (await import('./state.js')).defineState,
    proxy: async () => (await import('./proxy.js')).defineProxy,
    export: async () => (await import('./export/index.js')).defineExport,
    completion: async () => (await import('./completion.js')).defineCompletion,
    preset: async () => (await import('./preset/index.js')).definePreset,
  },
};

export const isCommand = (name: string): boolean =>
  Object.values(GROUPS).some((group) => Object.hasOwn(group, name));

/** Loads only the named command. The help, completion and the hint for a misspelled name need them all. */
export async function defineCommands(program: Command, name: string): Promise<void> {
  if (name === '--version') return;
  const isAlone = name !== 'completion' && isCommand(name);
  for (const [heading, group] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const [each, load] of Object.entries(group)) if (!isAlone || each === name) (await load())(program);
  }
}
