import { relative } from 'node:path';
import { matchesGlob } from '#egress/rules/path.js';
import { peekBytes } from '../host/read-file.js';
import type { Mount } from '../model/plan.js';
import type { Survey } from '../plan/survey.js';
import { isHiddenVariableFile } from '../project/hidden-variables.js';
import { selectVariables } from '../project/variable-files.js';
import { abridged, printable, quoted } from '../text/printable.js';

/** Marks the masks that show the variables of `--reveal-var`, and warns of what will still be missing. */
export function addRevealedVariables(survey: Survey): Survey {
  const { policy, request, protection } = survey;
  const patterns = policy.revealVariables.map(({ pattern }) => pattern);
  const warnings: string[] = [];
  const found: string[] = [];
  const mounts = survey.mounts.map((mount): Mount => {
    if (!isHiddenVariableFile(mount)) return mount;
    const file = printable(relative(request.project, mount.path));
    const bytes = peekBytes(mount.path, { follow: false });
    if (!bytes) warnings.push(`${file} cannot be read or is too large, so --reveal-var shows nothing of it.`);
    const { names, missing, keys } = selectVariables(bytes ?? Buffer.alloc(0), patterns, policy);
    found.push(...names, ...keys);
    if (missing.length > 0) {
      warnings.push(
        `revealed values in ${file} refer to ${abridged(missing, 4)}, still hidden. To show one: --reveal-var ${missing[0]}`,
      );
    }
    if (keys.length > 0) {
      warnings.push(`--reveal-var never shows a provider's key, so ${file} lacks ${abridged(keys, 4)}.`);
    }
    return {
      ...mount,
      shownVariables: patterns,
      reason: `${mount.reason}; shows only ${abridged(patterns, 4)}`,
    };
  });
  for (const { pattern, isOption } of policy.revealVariables) {
    if (!isOption || found.some((name) => matchesGlob(pattern, name))) continue;
    warnings.push(`--reveal-var ${quoted(pattern)} matches no variable in a hidden file.`);
  }
  return {
    ...survey,
    mounts,
    protection: { ...protection, warnings: [...protection.warnings, ...warnings] },
  };
}
