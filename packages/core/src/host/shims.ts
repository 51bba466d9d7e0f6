import { firstBytes } from './files.js';

/** The second line of every shim starts so. The number is the version of its format. */
export const SHIM_MARK = '# sbx shim 1';

export const isShim = (path: string): boolean => /^#!\/bin\/sh\n# sbx shim \d/.test(firstBytes(path));
