import { join } from 'node:path';
import { replaceFile } from '../host/files.js';
import { peekBytes } from '../host/read-file.js';
import type { Plan } from '../model/plan.js';
import { insideFolder, maskFileName } from '../plan/inside-files.js';
import { selectVariables } from '../project/variable-files.js';
import { ifPresent, withConfinedPath } from '../host/tree.js';

/** Writes what the sandbox sees of each variable file under `--reveal-var`. */
export function writeVariableFiles(plan: Plan): void {
  for (const mount of plan.mounts) {
    if (!mount.shownVariables) continue;
    // Another sandbox on this project could have put a link on the way.
    const bytes = ifPresent(() =>
      withConfinedPath(plan.project, mount.path.slice(plan.project.length + 1), (place) =>
        peekBytes(place, { follow: false }),
      ),
    );
    const text = bytes ? selectVariables(bytes, mount.shownVariables, plan.policy).text : '';
    replaceFile(join(insideFolder(plan), maskFileName(plan, mount)), text, 0o444);
  }
}
