import type { RunRequest } from '../policy/request.js';
import { asksForText } from '../preset/modes.js';
import { shellWord } from '../text/printable.js';

/** The command that an agent prints at its exit would run it with no sandbox, and would not find the conversation. */
export function describeResume(
  { preset, policy, args, host }: RunRequest,
  options: string[],
): string | undefined {
  const resume = preset?.arguments?.resume;
  if (!resume || policy.quiet || policy.home === 'tmp' || asksForText(args)) return undefined;
  // A value that is given with --env may be sensitive.
  const shown = options.map((word, index) =>
    options[index - 1] === '--env' || word.startsWith('--env=')
      ? word.replace(/(?<=\w+(?<!^--env)=).*/s, '...')
      : word,
  );
  const words = ['run', preset.name, ...shown, '--', ...resume].map(shellWord);
  return `to resume inside the sandbox: ${host.sbx} ${words.join(' ')}`;
}
