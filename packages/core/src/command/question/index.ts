import type { AskAboutHost } from '../../model/question.js';
import type { Place, TerminalQuestions } from './ask-in-place.js';

/** Questions on the terminal, whose code is loaded at the first one. */
export function askOnTerminal(place: () => Place): { ask: AskAboutHost; close: () => Promise<void> } {
  let questions: Promise<TerminalQuestions> | undefined;
  return {
    async ask(question) {
      questions ??= import('./ask-in-place.js').then(
        ({ TerminalQuestions }) => new TerminalQuestions(place()),
      );
      return (await questions).ask(question);
    },
    close: async () => (await questions)?.close(),
  };
}
