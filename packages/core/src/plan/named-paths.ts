import { lstat } from '../host/files.js';
import { expandPath, realPath } from '../host/paths.js';
import { nearestAbove } from '../model/arrange-mounts.js';
import type { Mount } from '../model/plan.js';
import type { RunRequest } from '../policy/request.js';
import { quoted, shellWord } from '../text/printable.js';

/** A warning for each path of the host that the agent's own options name and the sandbox does not show. */
export function warnOfNamedPaths({ preset, args, host }: RunRequest, mounts: Mount[]): string[] {
  const options = preset?.arguments?.pathOptions ?? [];
  const warnings: string[] = [];
  let option: string | undefined;
  for (const word of args) {
    const isOption = word.startsWith('-');
    if (isOption) option = options.find((name) => word === name || word.startsWith(`${name}=`));
    if (!option) continue;
    // Some take several values, as more words or with commas. What is no path on the host is passed over.
    const values = (isOption ? word.slice(option.length + 1) : word).split(',').filter(Boolean);
    for (const path of values
      .map((value) => expandPath(value, host.cwd, host.home))
      .filter((each) => lstat(each))) {
      if (isShown(realPath(path), mounts)) continue;
      const grant = shellWord(path);
      warnings.push(
        `${option} names ${quoted(path)}, which is not shown inside. To show it: --ro ${grant}, or --rw ${grant}`,
      );
    }
  }
  return warnings;
}

function isShown(path: string, mounts: Mount[]): boolean {
  const byPath = new Map(mounts.map((mount) => [mount.path, mount]));
  const mount = byPath.get(path) ?? nearestAbove(path, byPath);
  return (
    mount !== undefined &&
    mount.role !== 'home' &&
    !mount.replacesHost &&
    mount.kind !== 'scratch' &&
    mount.role !== 'sbx'
  );
}
