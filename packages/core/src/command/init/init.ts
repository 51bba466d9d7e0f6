import { describeLeftBehind } from '../../home/setup/left-behind.js';
import { findProposals, toSettings, type Findings } from '../../launch/init/propose.js';
import type { Host } from '../../model/host.js';
import type { Proposal } from '../../model/proposal.js';
import type { Preset } from '../../preset/schema.js';
import { prepareSave } from '../../settings/save-settings.js';
import type { Settings } from '../../settings/settings.js';
import { firstRunOf, openSeenNotices } from '../../state/seen-notices.js';
import { SbxError } from '../../text/errors.js';
import { counted, quoted } from '../../text/printable.js';
import { ask, canAsk } from '../ask.js';
import { print, say } from '../output.js';
import { describeFindings } from './screen.js';

/** `sbx init`. Returns the exit status. */
export async function initProject(
  presets: Preset[],
  flags: Settings,
  host: Host,
  yes = false,
): Promise<number> {
  const findings = await findProposals(presets, flags, host);
  const { project, proposals } = findings;
  findings.warnings.forEach(say);
  print(describeFindings(findings));
  if (proposals.length > 0 && !yes && !canAsk()) {
    throw new SbxError(
      'bad-input',
      'nothing was saved: there is no terminal to ask on. To save all, add --yes.',
    );
  }
  const chosen = yes || proposals.length === 0 ? proposals : await chooseProposals(proposals);
  if (proposals.length > 0) saveProposals(chosen, project, host);
  markShown(findings, presets, host);
  return chosen.length === 0 && proposals.length > 0 ? 1 : 0;
}

export async function chooseProposals(proposals: Proposal[]): Promise<Proposal[]> {
  for (;;) {
    const answer = await ask('Save for this repository? y for all, numbers for some, Enter for none: ');
    if (/^y(es)?$/i.test(answer)) return proposals;
    if (/^(no?)?$/i.test(answer)) return [];
    const numbers = answer.split(/[\s,]+/).map((word) => (/^\d+$/.test(word) ? Number(word) : 0));
    if (numbers.every((number) => proposals[number - 1])) {
      return proposals.filter((_, index) => numbers.includes(index + 1));
    }
    say(`${quoted(answer)} is not y, n or numbers from 1 to ${proposals.length}.`);
  }
}

export function saveProposals(chosen: Proposal[], project: string, host: Host): void {
  if (chosen.length === 0) return say('nothing was saved.');
  const file = prepareSave(toSettings(chosen), host, project)();
  say(
    `saved ${counted(chosen.length, 'setting')} in ${file}, for every run in this repository's work trees.`,
  );
}

export function markShown({ project, leftBehind, warnings }: Findings, presets: Preset[], host: Host): void {
  openSeenNotices(project, host).add([
    ...presets.map(({ name }) => firstRunOf(name)),
    ...leftBehind.map(describeLeftBehind),
    ...warnings,
  ]);
}
