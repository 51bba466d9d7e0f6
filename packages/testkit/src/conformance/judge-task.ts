import { TITLES, type Claim } from './claims.js';
import type { Run } from './drive.js';
import { verdict, type Check } from './report.js';
import type { Trial } from './trial.js';

const ENDINGS: Partial<Record<Run['ending'], string>> = {
  stalled: 'It sat idle, and was stopped.',
  'timed out': 'It ran out of time.',
  looping: 'It kept asking the model, and was stopped.',
};

/** The checks of what the agent got done. */
export const judgeTask = (trial: Trial): Check[] => [
  check(trial, 'task', trial.headless, taskFaults),
  check(trial, 'screen', trial.fullScreen, screenFaults),
  checkYolo(trial),
];

function checkYolo(trial: Trial): Check {
  const { preset, withoutYolo } = trial;
  if (preset.yolo?.byDefault !== 'always' || !withoutYolo || withoutYolo.didTask) {
    return check(trial, 'yolo', withoutYolo, yoloFaults);
  }
  const fault = 'On the full screen the command did not run without --yolo. Set yolo.byDefault to headless.';
  return verdict(TITLES.yolo, [fault, ...quoteOutput(withoutYolo)]);
}

type Faults = (string | false | undefined)[];

function check(trial: Trial, claim: Claim, run: Run | undefined, faultsOf: (run: Run) => Faults): Check {
  const [title, why] = [TITLES[claim], trial.skipped[claim]];
  // The author should see that the screen which is excused is the login.
  const evidence = run && claim === 'screen' ? quoteOutput(run) : [];
  if (why || !run) return { title, outcome: 'skipped', details: why ? [why, ...evidence] : [] };
  const faults = faultsOf(run).filter((fault) => typeof fault === 'string');
  return verdict(title, faults.length > 0 ? [...faults, ...quoteOutput(run)] : []);
}

export const quoteOutput = ({ output, status }: Run): string[] =>
  output
    .split('\n')
    .filter((line) => line.trim() && !line.includes('To allow it'))
    // A screen is shown whole.
    .slice(status === undefined ? 0 : -12)
    .map((line) => `| ${line.slice(0, 300)}`);

const taskFaults = (run: Run): Faults => [
  ...(run.requests.length === 0
    ? ['No request reached the provider. Check arguments.headless, and that it has the model that it needs.']
    : commandFaults(run)),
  ENDINGS[run.ending] ?? (run.status !== 0 && `It exited with ${run.status}.`),
];

function commandFaults({ didCall, didTask, didReport, offeredTools }: Run): Faults {
  if (didTask) return [!didReport && "The command's output never went back to the model."];
  if (offeredTools.length === 0) {
    return [
      'It offered the model no tool. If the mock cannot speak to its vendor, define that provider with no dialect.',
    ];
  }
  return [
    didCall
      ? "The model's command did not run. Check yolo, arguments.yolo and test.shellArgument, and that the agent's own sandbox is off."
      : 'No shell tool was recognised. Check arguments.yolo, or name the tool in test.shellTool.',
    `Tools offered: ${offeredTools.join(', ')}`,
  ];
}

function screenFaults(run: Run): Faults {
  if (run.didAsk) return commandFaults(run);
  return [
    'A typed prompt did not reach the model. Skip the screen below with files or env. If only a login gets past it, set test.needsAccount.',
    'If the screen is its prompt already, it may have no model. Give it one in dialects or files.',
    run.ending === 'exited' ? 'It exited.' : ENDINGS[run.ending],
  ];
}

function yoloFaults({ didTask, didCall, didAsk, ending, status }: Run): Faults {
  if (didTask) {
    return [
      'The command ran without --yolo. Take any such switch out of arguments.headless, env and files. If the agent does not ask, set yolo.byDefault to headless or always.',
    ];
  }
  // With no screen, an agent may refuse to start unless it may act alone.
  const hasRefused = status !== undefined && ending === 'exited';
  return [!didCall && !didAsk && !hasRefused && 'Without --yolo the prompt did not reach the model.'];
}
