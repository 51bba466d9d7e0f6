import type { Terminal } from '../lab/terminal.js';

/** No digit, `y`, `n` or other key that picks from a menu, so typing it cannot dismiss a first-run screen. */
export const TYPED_PROMPT = 'wzxwzxwzx';

const RETRY_AFTER_MS = 1500;
/** An agent that reads whole lines never takes over the keyboard. */
const LINE_READER_IDLE_MS = 3000;

/**
 * Returns a step that sends a prompt as a user would. It presses Enter only on text that the screen shows, and never
 * types again after that. So the prompt reaches the model only if the first screen that takes text is the agent's prompt.
 */
export function createTypist(terminal: Terminal): (idleMs: number) => void {
  let [typedAt, enteredAt] = [0, 0];
  return (idleMs) => {
    const screen = terminal.screen();
    const isDue = (since: number): boolean => Date.now() - since > RETRY_AFTER_MS;
    if (screen.includes(TYPED_PROMPT)) {
      // An agent that is still starting may ignore Enter, or take it for part of a paste.
      if (!isDue(enteredAt)) return;
      terminal.press('Enter');
      enteredAt = Date.now();
    } else if (screen && !enteredAt && isDue(typedAt)) {
      // Until the agent has the keyboard, it is the terminal that would show the text.
      if (terminal.echoes() && idleMs < LINE_READER_IDLE_MS) return;
      terminal.press(TYPED_PROMPT);
      typedAt = Date.now();
    }
  };
}
