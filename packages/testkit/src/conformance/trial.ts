import { createLab } from '../lab/create-lab.js';
import { exemptions, hasScreen, exemptForOwnFormat, type Exemptions } from './claims.js';
import { runFullScreen, runHeadless, type Run } from './drive.js';
import { createFixture, type Fixture } from './fixture.js';
import type { Subject } from './subject.js';

/** All that was seen with one provider. */
export interface Trial extends Pick<Fixture, 'preset' | 'provider' | 'resolved' | 'keys' | 'keyHosts'> {
  skipped: Exemptions;
  headless: Run;
  fullScreen?: Run;
  /** The start without --yolo. */
  withoutYolo?: Run;
  /** Every start. */
  runs: Run[];
}

/** Bedrock's and Vercel's own wire formats, which the mock does not speak. */
const OWN_FORMAT_PATHS = /^\/model\/.+\/(invoke|converse)|\/ai\/language-model$/;

export async function runTrial(
  subject: Subject,
  options: Pick<Fixture, 'provider' | 'sbx' | 'timeoutMs'>,
): Promise<Trial> {
  const lab = await createLab();
  try {
    return await observe(await createFixture(lab, subject, options));
  } finally {
    await lab.close();
  }
}

async function observe(fixture: Fixture): Promise<Trial> {
  const { preset, provider, resolved } = fixture;
  const skipped = exemptions(preset, provider);
  const { byDefault } = preset.yolo ?? {};
  // That an agent does not ask is a claim too: there, the task must run without the flag.
  const headless = await runHeadless(fixture, skipped.task ? 'hosts' : 'task', byDefault ? [] : ['--yolo']);
  if (!skipped.task && !headless.didTask) {
    const why = 'The task has to run first.';
    const usesOwnFormat = headless.requests.some(({ path }) => OWN_FORMAT_PATHS.test(path));
    const rest = usesOwnFormat ? exemptForOwnFormat(resolved.title) : { screen: why, yolo: why };
    return { ...fixture, skipped: rest, headless, runs: [headless] };
  }
  const fullScreen = hasScreen(preset)
    ? await runFullScreen(fixture, skipped.screen ? 'hosts' : 'task', ['--yolo'])
    : undefined;
  const asksOnlyOnScreen = byDefault === 'headless';
  if (asksOnlyOnScreen && !fullScreen?.didTask) {
    skipped.yolo ??= 'The task has to run on the full screen first.';
  }
  let withoutYolo: Run | undefined;
  if (byDefault === 'always' && fullScreen?.didTask && !skipped.screen) {
    // Many agents ask only where there is someone to answer.
    withoutYolo = await runFullScreen(fixture, 'task', []);
  } else if (!skipped.yolo) {
    withoutYolo = await (asksOnlyOnScreen ? runFullScreen : runHeadless)(fixture, 'command', []);
  }
  const runs = [headless, fullScreen, withoutYolo].filter((run) => run !== undefined);
  return { ...fixture, skipped, headless, fullScreen, withoutYolo, runs };
}
