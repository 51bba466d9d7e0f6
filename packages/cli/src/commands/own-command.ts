import { join } from 'node:path';
import { packageFolder } from '#core/internal/host.js';

/** The command line that starts this same sbx again. Give it arguments with `argumentsAsVariables`. */
export const ownCommand = (): [string, string] => [process.execPath, join(packageFolder(), 'bin/sbx.cjs')];
