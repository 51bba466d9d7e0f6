import type { Target, Verdict } from '@sbx/egress';
import { ANSWER_SOURCE, type AskAboutHost } from '../model/question.js';
import type { Pause } from '../model/sandbox.js';
import type { RunRequest } from '../policy/request.js';
import type { LiveRules } from './live-rules.js';
import type { Questions } from './questions.js';
import { isThisMachine } from './refusals.js';

export interface RunQuestions {
  onUnlisted: (target: Target, verdict: Verdict) => Promise<void>;
  close: () => Promise<void>;
}

/** Connects the proxy's unlisted hosts to whoever answers, and the answers to the rules and the user's config. */
export function openQuestions(
  ask: AskAboutHost,
  { host, project }: RunRequest,
  rules: () => LiveRules,
  notify: (message: string) => void,
): RunQuestions {
  const allow = async (rule: string): Promise<void> => {
    await rules().answer({ ask: 'change', allow: [{ rule, source: ANSWER_SOURCE }] });
  };
  const save = async (rule: string): Promise<void> => {
    const { prepareSave } = await import('../settings/save-settings.js');
    const file = prepareSave({ allow: [rule] }, host, project)();
    notify(`saved ${rule} for this repository in ${file}.`);
  };
  let questions: Promise<Questions> | undefined;
  return {
    async onUnlisted(target, { reason, entry }) {
      // Such names lead to this machine or its network, where the address guard would refuse them.
      const isLocal =
        isThisMachine(target.host) || /^[^.:]+$|\.(localhost|local|internal)$/.test(target.host);
      // Whoever wrote a rule for the host chose its ports. An answer chose only the port that it was asked about.
      if (isLocal || (reason === 'port-not-listed' && entry?.source !== ANSWER_SOURCE)) return;
      questions ??= import('./questions.js').then(
        ({ Questions }) => new Questions({ ask, allow, save, notify }),
      );
      await (await questions).settle(target);
    },
    close: async () => (await questions)?.close(),
  };
}

/** Keeps the sandbox paused until the answer comes or the time is up. One that cannot be paused just waits. */
export function whilePaused(ask: AskAboutHost, pause: () => Promise<Pause>): AskAboutHost {
  return async (question) => {
    const held = await pause().catch(() => undefined);
    const resume = async (): Promise<void> => held?.resume().catch(() => {});
    question.signal.addEventListener('abort', resume);
    try {
      return question.signal.aborted ? 'refuse' : await ask(question);
    } finally {
      await resume();
    }
  };
}
