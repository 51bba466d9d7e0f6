import type { AskAboutHost } from '../../model/question.js';
import type { Refusal } from '../../model/result.js';
import type { Place, TerminalQuestions } from './ask-in-place.js';

interface LazyQuestions {
  ask: AskAboutHost;
  explainGuard: (refusal: Refusal) => void;
  close: () => Promise<void>;
}

/** Questions on the terminal, whose code is loaded at the first one. */
export function askOnTerminal(place: () => Place): LazyQuestions {
  let questions: Promise<TerminalQuestions> | undefined;
  return {
    async ask(question) {
      questions ??= import('./ask-in-place.js').then(
        ({ TerminalQuestions }) => new TerminalQuestions(place()),
      );
      return (await questions).ask(question);
    },
    explainGuard: (refusal) => void questions?.then((loaded) => loaded.explainGuard(refusal)),
    close: async () => (await questions)?.close(),
  };
}
