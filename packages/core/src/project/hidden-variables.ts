import { basename } from 'node:path';
import type { Mount } from '../model/plan.js';

/** Where build tools write. */
export const OUTPUT_FOLDERS = ['dist', 'build', 'out', 'target', '.next', '.nuxt', '.output', '.svelte-kit'];

const VARIABLE_FILE = /^\.env([._-].+)?$|\.env$|^\.dev\.vars(\..+)?$|^\.envrc\.(local|private)$/i;

/** A file that is hidden by default because it holds variables. One that `--hide` names is meant to be gone. */
export const isHiddenVariableFile = ({ kind, isBuiltIn = false, path }: Mount): boolean =>
  kind === 'hidden-file' && isBuiltIn && VARIABLE_FILE.test(basename(path));
