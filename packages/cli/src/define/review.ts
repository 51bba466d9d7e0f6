import { addSettings } from '#core/command/options.js';
import { examples } from '#core/command/run-definition.js';
import type { Action, Definer } from './definer.js';

export function defineReviewCommands(definer: Definer): void {
  const add = (usage: string, description: string, load: () => Promise<Action>) =>
    addSettings(definer.add(usage, description, load), ['project']).option(
      '--moved-from <path>',
      'take over the changes of a project that was at this path',
    );
  definer.program.commandsGroup('After a run with --review:');

  add('diff [paths...]', 'show the pending changes', async () => (await import('../commands/diff.js')).diff)
    .option('--stat', 'one line for each file')
    .option('--ignored', 'also list the files that git ignores')
    .option('--json', 'as JSON');
  add(
    'apply [paths...]',
    'make them in the project',
    async () => (await import('../commands/apply.js')).apply,
  )
    .option('--force', "in a conflict, replace your version with the sandbox's")
    .option('--commits', 'only land the commits that a killed run or a failed landing left waiting')
    .option('-y, --yes', 'list the host-run files among them, and do not ask')
    .addHelpText(
      'after',
      examples([
        ['sbx apply', 'all of them, and any commits'],
        ['sbx apply src README.md', 'only these; the rest stays pending'],
      ]),
    );
  add(
    'discard [paths...]',
    'throw them away',
    async () => (await import('../commands/discard.js')).discard,
  ).option('-y, --yes', 'do not ask');
  const restore = definer.add(
    'restore [id] [paths...]',
    'get back the files that an apply replaced or deleted; with no id, list what is kept',
    async () => (await import('../commands/restore.js')).restore,
  );
  addSettings(restore, ['project']).option('--json', 'the list as JSON');
}
