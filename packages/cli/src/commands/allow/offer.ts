import { canAsk, choose } from '#core/internal/exec.js';
import type { ControlRequest, Offer } from '#core/internal/launch.js';
import type { Host } from '#core/internal/model.js';
import { askRun, runFolderOf, type RunSummary } from '#core/internal/state.js';
import { printable, SbxError, shellWord } from '#core/internal/text.js';

const OPTIONS: Record<Offer['setting'], string> = {
  allow: '',
  allowPrivate: '--private ',
  hostPort: '--host-port ',
};

/** Lets the user pick one of the run's latest refusals. Undefined if they pick none. */
export async function pickRefusal(run: RunSummary | undefined, host: Host): Promise<Offer | undefined> {
  const request: ControlRequest = { ask: 'offers' };
  const offers = run ? await askRun<Offer[]>(runFolderOf(run.id, host), request) : [];
  const describe = ({ setting, value }: Offer): string =>
    printable(`${host.sbx} allow ${OPTIONS[setting]}${shellWord(value)}`);
  if (offers.length === 0) {
    throw new SbxError(
      'bad-input',
      `nothing to allow. Write ${host.sbx} allow HOST, or ${host.sbx} allow --with npm.`,
    );
  }
  if (!canAsk()) {
    const lines = offers.map((offer) => `  ${describe(offer)}`).join('\n');
    throw new SbxError('bad-input', `there is no terminal to ask on. For the latest refusals:\n${lines}`);
  }
  return choose<Offer | undefined>('The sandbox was refused these, the latest first. Allow which?', [
    ...offers.map((offer): [string, Offer] => [describe(offer), offer]),
    ['none', undefined],
  ]);
}
