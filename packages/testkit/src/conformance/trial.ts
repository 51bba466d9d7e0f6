import { createLab } from '../lab/create-lab.js';
import { exemptions, hasScreen, unspoken, type Exemptions } from './claims.js';
import { runFullScreen, runHeadless, type Run } from './drive.js';
import { setStage, type Stage } from './stage.js';
import type { Subject } from './subject.js';

/** All that was seen with one provider. */
export interface Trial extends Pick<Stage, 'preset' | 'provider' | 'resolved' | 'keys' | 'keyHosts'> {
  skipped: Exemptions;
  headless: Run;
  fullScreen?: Run;
  /** The start without --yolo. */
  unaided?: Run;
  /** Every start. */
  runs: Run[];
}

/** Bedrock's and Vercel's own wire formats, which the mock does not speak. */
const UNSPOKEN = /^\/model\/.+\/(invoke|converse)|\/ai\/language-model$/;

export async function runTrial(
  subject: Subject,
  options: Pick<Stage, 'provider' | 'sbx' | 'timeoutMs'>,
): Promise<Trial> {
  const lab = await createLab();
  try {
    return await observe(await setStage(lab, subject, options));
  } finally {
    await lab.close();
  }
}

async function observe(stage: Stage): Promise<Trial> {
  const { preset, provider, resolved } = stage;
  const skipped = exemptions(preset, provider);
  const { byDefault } = preset.yolo ?? {};
  // That an agent does not ask is a claim too: there, the task must run without the flag.
  const headless = await runHeadless(stage, skipped.task ? 'hosts' : 'task', byDefault ? [] : ['--yolo']);
  if (!skipped.task && !headless.didTask) {
    const why = 'The task has to run first.';
    const isUnspoken = headless.requests.some(({ path }) => UNSPOKEN.test(path));
    const rest = isUnspoken ? unspoken(resolved.title) : { screen: why, yolo: why };
    return { ...stage, skipped: rest, headless, runs: [headless] };
  }
  const fullScreen = hasScreen(preset)
    ? await runFullScreen(stage, skipped.screen ? 'hosts' : 'task', ['--yolo'])
    : undefined;
  const asksOnlyOnScreen = byDefault === 'headless';
  if (asksOnlyOnScreen && !fullScreen?.didTask) {
    skipped.yolo ??= 'The task has to run on the full screen first.';
  }
  let unaided: Run | undefined;
  if (byDefault === 'always' && fullScreen?.didTask && !skipped.screen) {
    // Many agents ask only where there is someone to answer.
    unaided = await runFullScreen(stage, 'task', []);
  } else if (!skipped.yolo) {
    unaided = await (asksOnlyOnScreen ? runFullScreen : runHeadless)(stage, 'command', []);
  }
  const runs = [headless, fullScreen, unaided].filter((run) => run !== undefined);
  return { ...stage, skipped, headless, fullScreen, unaided, runs };
}
