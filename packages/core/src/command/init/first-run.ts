import { findProposals } from '../../launch/init/propose.js';
import type { RunRequest } from '../../policy/request.js';
import type { Preset } from '../../preset/schema.js';
import type { Settings } from '../../settings/settings.js';
import { SbxError } from '../../text/errors.js';
import { say } from '../output.js';
import { chooseProposals, markShown, saveProposals } from './init.js';
import { describeFindings } from './screen.js';
import { waitForKey } from './wait-for-key.js';

/** Shows what `sbx init` would, and offers it for a few seconds. Returns whether settings were saved. */
export async function showFirstRun(
  request: RunRequest,
  preset: Preset,
  flags: Settings,
  seconds: number,
): Promise<boolean> {
  const { host, project } = request;
  const findings = await findProposals([preset], flags, host).catch((error: unknown) => {
    // The run itself says what is wrong, and the next one shows this screen.
    if (error instanceof SbxError) return undefined;
    throw error;
  });
  if (!findings) return false;
  const { proposals, leftBehind } = findings;
  if (proposals.length + leftBehind.length === 0) {
    markShown({ ...findings, warnings: [] }, [preset], host);
    return false;
  }
  const warnings = [...new Set([...request.warnings, ...findings.warnings])];
  warnings.forEach(say);
  say(`this is the first run of ${preset.title} in this repository.\n${describeFindings(findings)}`);
  const wantsInit = await waitForKey(seconds * 1000, (hasKeys) => {
    const start = hasKeys ? `Starting in ${seconds} s, or on Enter.` : `Starting in ${seconds} s.`;
    const how = `${hasKeys ? 'Ctrl-Y now, or later ' : ''}${host.sbx} init ${preset.name}`;
    say(proposals.length > 0 ? `${start} To choose from these: ${how}` : start);
  });
  markShown({ ...findings, warnings }, [preset], host);
  if (!wantsInit || proposals.length === 0) return false;
  const chosen = await chooseProposals(proposals);
  saveProposals(chosen, project, host);
  return chosen.length > 0;
}
