import { dirname, join } from 'node:path';
import { lstat } from '../host/files.js';
import { joinName } from '../host/paths.js';
import { walkTree } from '../host/tree.js';
import { pathBelow } from '../model/paths.js';
import type { PlannedRun } from '../plan/planned-run.js';
import { isHiddenVariableFile, OUTPUT_FOLDERS } from '../project/hidden-variables.js';
import { projectKey, saveState } from '../state/stored.js';
import { attempt } from '../text/errors.js';
import { abridged, printable } from '../text/printable.js';

const MAX_VISITED = 2000;

/** Once for a project: says that a run failed, or wrote build output, while it could not read a variable file. */
export function reportHiddenVariables(
  planned: PlannedRun,
  hasFailed: boolean,
  since: number,
): string | undefined {
  const { plan, request } = planned;
  const hidden = plan.mounts
    .filter((mount) => isHiddenVariableFile(mount) && !mount.shownVariables)
    .map(({ path }) => pathBelow(plan.project, path));
  const output = findWrittenOutput(planned, hidden, since);
  if (!output && !hasFailed) return undefined;
  const files = hidden.filter((file) => hasContent(plan.project, file));
  if (files.length === 0) return undefined;
  // The key costs a hash, so most runs end before this.
  const record = join(request.host.folders.state, 'variable-reports', `${projectKey(plan.project)}.json`);
  if (lstat(record)) return undefined;
  // If this record fails, the report is merely made again.
  attempt(() => saveState(record, { project: plan.project }));
  return (
    `the run ${output ? `wrote ${printable(output)}/` : 'failed'} while ${printable(abridged(files, 3))} read as empty.\n` +
    "To show the variables that are no secret: --reveal-var 'PREFIX_*'. This is said once for a project."
  );
}

/** A file that is empty outside too made no difference. */
const hasContent = (project: string, file: string): boolean => Boolean(lstat(join(project, file))?.size);

function findWrittenOutput(
  { plan, protection }: PlannedRun,
  files: string[],
  since: number,
): string | undefined {
  const { project, mounts } = plan;
  const mount = mounts.find(({ path }) => path === project);
  const written = mount?.overlay?.upper ?? mount?.from ?? project;
  const listOutput = (folder: string): string[] => {
    const names = protection.listNames(joinName(written, folder));
    return OUTPUT_FOLDERS.filter((name) => names.includes(name)).map((name) => join(folder, name));
  };
  const besideFiles = files.flatMap((file) => {
    const folders = listOutput(dirname(file));
    return folders.length > 0 && hasContent(project, file) ? folders : [];
  });
  return [...new Set([...listOutput('.'), ...besideFiles])].find((folder) =>
    attempt(() => holdsNewFile(written, folder, since)),
  );
}

function holdsNewFile(root: string, folder: string, since: number): boolean {
  let [isFound, visited] = [false, 0];
  walkTree(root, folder, (_, { stats }) => {
    isFound ||= stats.ctimeMs >= since;
    return !isFound && ++visited < MAX_VISITED;
  });
  return isFound;
}
