import type { Command } from 'commander';

/** `load` gives the function that adds the command's options and its action. */
type Listing = [usage: string, summary: string, load: () => Promise<(command: Command) => void>];

/** The commands besides `run` and `shell`, under their headings in the help. */
// prettier-ignore
const GROUPS: Record<string, Listing[]> = {
  'Many tasks:': [
    ['batch <file>', 'run the tasks of a file, each in a clone and a sandbox of its own', async () => (await import('./batch/index.js')).defineBatch],
  ],
  'While it runs:': [
    ['ps', 'list running sandboxes', async () => (await import('./ps.js')).definePs],
    ['allow [rules...]', "allow more in this project's sandbox", async () => (await import('./allow/index.js')).defineAllow],
    ['deny <rules...>', 'refuse a host, and close its connections', async () => (await import('./allow/index.js')).defineDeny],
    ['exec [command...]', "run a command or a shell in this project's sandbox", async () => (await import('./exec.js')).defineExec],
    ['log [run]', 'show what a run reached and was refused', async () => (await import('./log/index.js')).defineLog],
    ['why <target> [preset]', 'name the rule that decides a host, URL or path', async () => (await import('./why.js')).defineWhy],
  ],
  'After a run:': [
    ['undo [run] [paths...]', "put the project's files back as they were when an agent's run began (default: the latest)", async () => (await import('./undo.js')).defineUndo],
  ],
  'After a run with --review:': [
    ['diff [paths...]', 'show the changes that are held back', async () => (await import('./review/diff.js')).defineDiff],
    ['apply [paths...]', 'make the held changes in the project', async () => (await import('./review/apply.js')).defineApply],
    ['discard [paths...]', 'throw the held changes away', async () => (await import('./review/discard.js')).defineDiscard],
    ['restore [id] [paths...]', 'get back the files that an apply replaced or deleted; with no id, list what is kept', async () => (await import('./review/restore.js')).defineRestore],
  ],
  'Set up:': [
    ['init [preset]', 'propose what this project needs, and save it for the repository', async () => (await import('./init.js')).defineInit],
    ['doctor [preset]', 'check that the sandbox works here', async () => (await import('./doctor/index.js')).defineDoctor],
    ['install <preset>', "install an agent in a folder of sbx's own", async () => (await import('./install.js')).defineInstall],
    ['login <preset>', 'log an agent in, once for all projects', async () => (await import('./login.js')).defineLogin],
    ['logout <preset>', "revoke and forget an agent's logins", async () => (await import('./logout.js')).defineLogout],
    ['shim <preset>', "write a stand-in for the agent's own command, which runs it in a sandbox", async () => (await import('./shim.js')).defineShim],
    ['trust [file]', "review this project's config or a batch file, and apply what it loosens", async () => (await import('./trust.js')).defineTrust],
    ['state', 'list or reset private homes and logins', async () => (await import('./state.js')).defineState],
    ['proxy', 'run the network filter alone', async () => (await import('./proxy/index.js')).defineProxy],
    ['export', 'write files for Squid, Compose, a Dev Container or Kubernetes', async () => (await import('./export/index.js')).defineExport],
    ['pod <step> <folder>', 'run one step of a task, in the pod of an exported Job', async () => (await import('./pod/index.js')).definePod],
    ['completion <shell>', 'print completion for bash, zsh or fish', async () => (await import('./completion.js')).defineCompletion],
    ['preset', 'list, inspect, write and test agent presets', async () => (await import('./preset/index.js')).definePreset],
  ],
};

export const isCommand = (name: string): boolean =>
  Object.values(GROUPS).some((group) => group.some(([usage]) => usage.split(' ')[0] === name));

/** Lists every command, and loads only the one that this line is about. Completion needs them all. */
export async function defineCommands(program: Command, words: string[]): Promise<void> {
  const wanted = words.find((word) => word !== 'help' && !word.startsWith('-'));
  for (const [heading, group] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const [usage, summary, load] of group) {
      const command = program.command(usage).description(summary);
      if (wanted === 'completion' || command.name() === wanted) (await load())(command);
    }
  }
}
