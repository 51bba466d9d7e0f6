import { readdirSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { traceLinks } from '../../host/paths.js';
import { isProgram } from '../../host/programs.js';
import { isWithin } from '../../model/paths.js';
import { SbxError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';

/** Later runs show what an install's links lead to, so a package's own code must not choose that. */
export function refuseOutwardLinks(folder: string, wanted: string): void {
  const root = traceLinks(folder)?.real ?? folder;
  const visit = (parent: string): void => {
    for (const entry of readdirSync(parent, { withFileTypes: true })) {
      const path = join(parent, entry.name);
      if (entry.isDirectory()) visit(path);
      if (!entry.isSymbolicLink()) continue;
      const real = traceLinks(path)?.real;
      if (real && (isWithin(real, root) || isInterpreter(real))) continue;
      const link = quoted(relative(root, path));
      throw new SbxError(
        'setup-failed',
        `${wanted} made the link ${link}, which leaves its install. Nothing was installed.`,
      );
    }
  };
  visit(root);
}

const isInterpreter = (path: string): boolean =>
  /^(python|pypy)[\d.]*t?$/.test(basename(path)) && isProgram(path);
