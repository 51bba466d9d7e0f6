import type { Definer } from './definer.js';

export function definePresetCommands(definer: Definer): void {
  const presets = () => import('../commands/presets.js');
  const preset = definer.program.command('preset').description('list and inspect agent presets');
  definer
    .add(
      'list',
      'list presets, and whether each agent is installed',
      async () => (await presets()).list,
      preset,
    )
    .option('--json', 'as JSON');
  definer
    .add('show <preset>', 'show what a preset allows and sets', async () => (await presets()).show, preset)
    .option('--json', 'as JSON');
}
