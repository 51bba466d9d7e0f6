import { inlineFile } from '../../host/inline.js';
import { quoteForScript } from '../../text/printable.js';
import { PROXY_VARIABLES } from './arguments.js';
import { MEETING_PLACE } from './bridge.js';

/** Shell text that sets the sandbox's variables over the image's. It reaches the container through the bridge. */
export function variablesScript(variables: Record<string, string>, place = MEETING_PLACE): string {
  const exports = Object.entries(variables).map(
    ([name, value]) => `export ${quoteForScript(`${name}=${value}`)}`,
  );
  return [`rm ${place}/variables`, `unset ${PROXY_VARIABLES.join(' ')}`, ...exports, ''].join('\n');
}

const START = inlineFile('./start-command.sh', import.meta.url);
const AS_A_JOB = inlineFile('./run-as-job.sh', import.meta.url);

/** The words that start a command in the container, on a terminal of that size if one is given. */
export const launcherWords = (
  cwd: string,
  command: string[],
  size?: [rows: number, columns: number],
): string[] => [
  ...['/bin/sh', '-c', ...(size ? [AS_A_JOB, 'sbx', ...size.map(String), START] : [START, 'sbx'])],
  ...[cwd, ...command],
];

/** The same for a further command, with a meeting place of its own. It is not a job, since nothing would resume it. */
export function furtherCommandWords(
  cwd: string,
  command: string[],
  place: string,
  size?: [rows: number, columns: number],
): string[] {
  const setSize = size?.[0] ? `stty rows ${size[0]} cols ${size[1]}\n` : '';
  return ['/bin/sh', '-c', setSize + START.replaceAll(MEETING_PLACE, place), 'sbx', cwd, ...command];
}
