import { basename, dirname, join } from 'node:path';
import { readHost } from '../host/host.js';
import { isProgram, searchPath } from '../host/programs.js';
import type { Host } from '../model/host.js';
import { shellWord } from '../text/printable.js';

/** The host as the command line sees it. */
export const commandHost = (): Host => readHost({ sbx: howToCallSbx() });

/** A spelling of the sbx command that works the way this process was started. */
function howToCallSbx(): string {
  const { SBX_COMMAND, npm_command } = process.env;
  const started = process.argv[1] ?? '';
  if (SBX_COMMAND) return shellWord(SBX_COMMAND);
  if (npm_command === 'exec') {
    const isInstalledHere = !started.includes('/_npx/') && isProgram(join(dirname(started), 'sbx-run'));
    return isInstalledHere && started.includes('/node_modules/.bin/') ? 'npx sbx-run' : 'npx @sbx/cli';
  }
  const isPresetBin = !/^sbx(-run|\.cjs)?$/.test(basename(started));
  const command = isPresetBin ? join(dirname(started), 'sbx-run') : started;
  if (!isProgram(command)) return 'npx @sbx/cli';
  return searchPath(process.env).includes(dirname(command)) ? basename(command) : shellWord(command);
}
